import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import type { Api } from './api.ts';
import { nullIfRefused } from './errors.ts';
import type { Client, FailedCheck, Provider } from './provider.ts';
import { commitId, text, time } from './schemas.ts';
import { isSameSecret } from './signatures.ts';
import type { CommentTarget, ForgeEvent, WantedPullRequest } from './types.ts';

const DEVELOPER = 30;

// GitLab sends each note of a review by itself, and nothing says that they belong together. So a user's notes
// share an id for each window of time, and those that follow each other closely count for the first one's window.
const REVIEW_WINDOW_MS = 30_000;
const NOTE_GAP_MS = 3000;
const windowOf = (ms: number) => Math.floor(ms / REVIEW_WINDOW_MS);

const username = z.object({ username: z.string() }).transform((user) => user.username);
const issueSchema = z.object({ title: z.string(), description: text, web_url: z.string(), author: username });
const notesSchema = z.array(
  z.object({
    body: text,
    author: username,
    created_at: time,
    system: z.boolean(),
    internal: z.boolean().nullish(),
    confidential: z.boolean().nullish(),
    position: z
      .object({
        new_path: text,
        old_path: text,
        new_line: z.number().nullish(),
        old_line: z.number().nullish(),
      })
      .nullish(),
  }),
);
type Note = z.infer<typeof notesSchema>[number];

const STATES = { opened: 'open', locked: 'open', closed: 'closed', merged: 'merged' } as const;
const mergeRequestSchema = z
  .object({
    iid: z.number(),
    web_url: z.string(),
    state: z.enum(['opened', 'locked', 'closed', 'merged']),
    title: z.string(),
    description: text,
    sha: text,
    source_branch: z.string(),
    target_branch: z.string(),
    source_project_id: z.number().nullable(),
    target_project_id: z.number(),
  })
  .transform((request) => ({
    number: request.iid,
    url: request.web_url,
    state: STATES[request.state],
    title: request.title,
    body: request.description,
    base: request.target_branch,
    branch: request.source_branch,
    headCommit: request.sha,
    isFromFork: request.source_project_id !== request.target_project_id,
  }));

const ids = z.array(z.object({ id: z.number() }));
const memberSchema = z.object({ access_level: z.number(), state: z.string() });
const failure = z.object({ id: z.number(), name: z.string(), allow_failure: z.boolean().default(false) });
const jobsSchema = z.array(failure.extend({ failure_reason: text }));
const statusesSchema = z.array(failure.extend({ status: z.string(), description: text }));

const titleOf = ({ title, isDraft }: WantedPullRequest) => (isDraft ? `Draft: ${title}` : title);

function notesOfWindow(notes: Note[], window: number): Note[] {
  let [start, previous] = [0, -Infinity];
  return notes.filter(({ created_at: at }) => {
    if (at - previous > NOTE_GAP_MS) start = at;
    previous = at;
    return windowOf(start) === window;
  });
}

function connect(api: Api, path: string): Client {
  const project = `/projects/${encodeURIComponent(path)}`;
  const requests = `${project}/merge_requests`;
  const notesPath = ({ type, number }: CommentTarget) =>
    `${type === 'issue' ? `${project}/issues` : requests}/${number}/notes`;

  /** Internal notes are left out, since what is made from them is shown to everyone. */
  async function notes(on: CommentTarget): Promise<Note[]> {
    const all = await api.list(notesPath(on), notesSchema, { order_by: 'created_at', sort: 'asc' });
    return all.filter((note) => !note.system && !note.internal && !note.confidential);
  }

  return {
    ownUser: () => api.get('/user', username),

    async canWrite(user) {
      const [account] = await api.get('/users', ids, { username: user });
      if (!account) return false;
      const member = await api
        .get(`${project}/members/all/${account.id}`, memberSchema)
        .catch(nullIfRefused(404));
      // Someone who is no member is no error, but a project that the token cannot see is one.
      if (!member) await api.get(project, z.unknown());
      return member?.state === 'active' && member.access_level >= DEVELOPER;
    },

    async issue(number) {
      const { title, description, web_url, author } = await api.get(
        `${project}/issues/${number}`,
        issueSchema,
      );
      return { title, body: description, url: web_url, author };
    },
    comments: async (on) => (await notes(on)).map(({ author, body }) => ({ author, body })),
    async postComment(on, body) {
      await api.send('POST', notesPath(on), { body }, z.unknown());
    },

    pullRequest: (number) => api.get(`${requests}/${number}`, mergeRequestSchema),
    pullRequestsOf: ({ branch }) =>
      api.list(requests, z.array(mergeRequestSchema), { state: 'all', source_branch: branch }),
    openPullRequest(wanted) {
      const branches = { source_branch: wanted.branch, target_branch: wanted.base };
      return api.send(
        'POST',
        requests,
        { ...branches, title: titleOf(wanted), description: wanted.body },
        mergeRequestSchema,
      );
    },
    async updatePullRequest(stored, wanted) {
      if (stored.title === titleOf(wanted) && stored.body === wanted.body) return;
      const change = { title: titleOf(wanted), description: wanted.body };
      await api.send('PUT', `${requests}/${stored.number}`, change, z.unknown());
    },
    async closePullRequest(number) {
      await api.send('PUT', `${requests}/${number}`, { state_event: 'close' }, z.unknown());
    },

    async review({ id, user, pullRequest }) {
      const read = async () => {
        const all = await notes({ type: 'pull_request', number: pullRequest });
        return notesOfWindow(
          all.filter(({ author }) => author === user),
          Number(id.split(':')[2]),
        );
      };
      let [known, found] = [0, await read()];
      // The first note's webhook may arrive while the others are being published.
      while (found.length > known && Date.now() - (found.at(-1)?.created_at ?? 0) < NOTE_GAP_MS) {
        await sleep(NOTE_GAP_MS / 2);
        [known, found] = [found.length, await read()];
      }
      return found.map(({ body, position: at }) => ({
        body,
        path: at?.new_path || at?.old_path,
        line: at?.new_line ?? at?.old_line,
      }));
    },

    async failedChecks(commit) {
      const checks = new Map<number, FailedCheck>();
      // Statuses name other CI systems' failures too. A job of GitLab's own has the same id in both lists.
      for (const status of await api.list(
        `${project}/repository/commits/${commit}/statuses`,
        statusesSchema,
      )) {
        if (status.status === 'failed' && !status.allow_failure) checks.set(status.id, status);
      }
      for (const pipeline of await api.list(`${project}/pipelines`, ids, { sha: commit })) {
        const jobs = await api.list(`${project}/pipelines/${pipeline.id}/jobs`, jobsSchema, {
          'scope[]': 'failed',
        });
        for (const { id, name, failure_reason } of jobs.filter((job) => !job.allow_failure)) {
          checks.set(id, {
            name,
            description: failure_reason,
            readLog: () => api.logEnd(`${project}/jobs/${id}/trace`),
          });
        }
      }
      return [...checks.values()];
    },
  };
}

const envelopeSchema = z.object({
  project: z.object({ git_http_url: z.string() }),
  user: username.nullish(),
});

function originOf(payload: unknown): Pick<ForgeEvent, 'repositoryUrl' | 'user'> {
  const { project, user } = envelopeSchema.parse(payload);
  return { repositoryUrl: project.git_http_url, user: user ?? '' };
}

const labelNames = z
  .array(z.object({ title: z.string() }))
  .transform((labels) => labels.map(({ title }) => title));
const issueEvent = z.object({
  object_attributes: z.object({ iid: z.number(), action: text, state: z.string(), updated_at: time }),
  labels: labelNames.default([]),
  changes: z
    .object({ labels: z.object({ previous: labelNames, current: labelNames }).optional() })
    .default({}),
});

function readIssueEvent(payload: unknown): ForgeEvent | null {
  const { object_attributes: issue, labels: all, changes } = issueEvent.parse(payload);
  const { previous = [], current = [] } = changes.labels ?? {};
  const labels = issue.action === 'open' ? all : current.filter((label) => !previous.includes(label));
  if (labels.length === 0 || issue.state === 'closed') return null;
  const id = `label:${issue.iid}:${issue.updated_at}:${labels.join()}`;
  return { ...originOf(payload), type: 'labelled', id, issue: issue.iid, labels };
}

const noteEvent = z.object({
  object_attributes: z.object({
    note: text,
    action: text,
    created_at: time,
    system: z.boolean().nullish(),
    internal: z.boolean().nullish(),
  }),
  merge_request: z.object({ iid: z.number() }).nullish(),
});

function readNoteEvent(payload: unknown): ForgeEvent | null {
  const { object_attributes: note, merge_request: request } = noteEvent.parse(payload);
  if (!request || note.system || note.internal || note.action === 'update') return null;
  const origin = originOf(payload);
  const id = `review:${request.iid}:${windowOf(note.created_at)}:${origin.user}`;
  return { ...origin, type: 'commented', id, pullRequest: request.iid, text: note.note };
}

const pipelineEvent = z.object({
  object_attributes: z.object({ status: z.string(), sha: commitId, ref: z.string(), tag: z.boolean() }),
  merge_request: z
    .object({ source_project_id: z.number().nullable(), target_project_id: z.number() })
    .nullish(),
});

function readPipelineEvent(payload: unknown): ForgeEvent | null {
  const { object_attributes: pipeline, merge_request: request } = pipelineEvent.parse(payload);
  if (pipeline.status !== 'failed' || request?.source_project_id !== request?.target_project_id) return null;
  const { sha: commit, ref, tag } = pipeline;
  return { ...originOf(payload), type: 'ci_failed', id: `ci:${commit}`, commit, branch: tag ? null : ref };
}

export const gitlab: Provider = {
  name: 'GitLab',
  hosts: ['gitlab.com'],
  gitUser: 'oauth2',
  tokenNeeds: 'the `api` scope',
  // Its limit is a megabyte, and a character takes up to three bytes.
  maxBodyCharacters: 300_000,
  hasSubgroups: true,
  pageSize: { per_page: 100 },
  apiUrl: (webUrl) => `${webUrl}/api/v4`,
  connect,
  isSigned: (headers, _body, secret) => isSameSecret(headers['x-gitlab-token'], secret),
  readEvent(_headers, payload) {
    switch (z.object({ object_kind: text }).parse(payload).object_kind) {
      case 'issue':
        return readIssueEvent(payload);
      case 'note':
        return readNoteEvent(payload);
      case 'pipeline':
        return readPipelineEvent(payload);
      default:
        return null;
    }
  },
};
