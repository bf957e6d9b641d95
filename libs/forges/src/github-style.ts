// The parts of GitHub's API that Gitea has copied.
import * as z from 'zod';
import type { Api } from './api.ts';
import { ForgeError, nullIfRefused } from './errors.ts';
import type { Client, FailedCheck } from './provider.ts';
import { commitId, text } from './schemas.ts';
import type { ForgeEvent } from './types.ts';

/** A deleted account has no name. */
export const login = z
  .object({ login: z.string() })
  .nullable()
  .transform((user) => user?.login ?? '');

export const isFailure = (outcome: string | null | undefined) =>
  ['failure', 'error', 'timed_out', 'startup_failure'].includes(outcome ?? '');

const issueSchema = z.object({
  title: z.string(),
  body: text,
  html_url: z.string(),
  user: login,
  pull_request: z.unknown().optional(),
});
const commentsSchema = z.array(z.object({ body: text, user: login }));

type SharedCalls = Pick<Client, 'ownUser' | 'issue' | 'comments' | 'postComment' | 'closePullRequest'>;

export function sharedCalls(api: Api, repo: string): SharedCalls {
  return {
    ownUser: () => api.get('/user', login),
    async issue(number) {
      const {
        title,
        body,
        html_url: url,
        user,
        pull_request,
      } = await api.get(`${repo}/issues/${number}`, issueSchema);
      if (pull_request) throw new ForgeError(`${url} is a pull request. Give the address of an issue.`);
      return { title, body, url, author: user };
    },
    async comments({ number }) {
      const comments = await api.list(`${repo}/issues/${number}/comments`, commentsSchema);
      return comments.map(({ user, body }) => ({ author: user, body }));
    },
    async postComment({ number }, body) {
      await api.send('POST', `${repo}/issues/${number}/comments`, { body }, z.unknown());
    },
    async closePullRequest(number) {
      await api.send('PATCH', `${repo}/pulls/${number}`, { state: 'closed' }, z.unknown());
    },
  };
}

const permissionSchema = z.object({ permission: z.string() });

export async function hasWritePermission(api: Api, repo: string, user: string): Promise<boolean> {
  const path = `${repo}/collaborators/${encodeURIComponent(user)}/permission`;
  const answer = await api.get(path, permissionSchema).catch(nullIfRefused(404));
  // An unknown user is no error, but a repository that the token cannot see is one.
  if (!answer) await api.get(repo, z.unknown());
  return ['write', 'admin', 'owner'].includes(answer?.permission ?? '');
}

/** Gitea calls a status's state `status`. */
const statusSchema = z.object({ context: z.string(), description: text, state: text, status: text });
const statusesSchema = z
  .object({ statuses: z.array(statusSchema).nullable() })
  .transform((page) => page.statuses ?? []);

export async function failedStatuses(api: Api, repo: string, commit: string): Promise<FailedCheck[]> {
  const statuses = await api.list(`${repo}/commits/${commit}/status`, statusesSchema);
  return statuses
    .filter(({ state, status }) => isFailure(state || status))
    .map(({ context, description }) => ({ name: context, description }));
}

const outcome = z.object({ name: text, conclusion: text });
const runsSchema = z
  .object({ workflow_runs: z.array(outcome.extend({ id: z.number() })) })
  .transform((page) => page.workflow_runs);
const jobsSchema = z
  .object({ jobs: z.array(outcome.extend({ id: z.number(), steps: z.array(outcome).nullish() })) })
  .transform((page) => page.jobs);

export async function failedActionsJobs(api: Api, repo: string, commit: string): Promise<FailedCheck[]> {
  const checks: FailedCheck[] = [];
  for (const run of await api.list(`${repo}/actions/runs`, runsSchema, { head_sha: commit })) {
    // A run that is still going may have a failed job already.
    if (run.conclusion && !isFailure(run.conclusion)) continue;
    const jobs = await api.list(`${repo}/actions/runs/${run.id}/jobs`, jobsSchema);
    const failed = jobs.filter((job) => isFailure(job.conclusion));
    if (run.conclusion && failed.length === 0) checks.push({ name: run.name, description: run.conclusion });
    for (const job of failed) {
      const steps = (job.steps ?? []).filter((step) => isFailure(step.conclusion));
      checks.push({
        name: [run.name, job.name].filter(Boolean).join(' / '),
        description: steps.map((step) => `At the step: ${step.name}`).join('\n'),
        readLog: () => api.logEnd(`${repo}/actions/jobs/${job.id}/logs`),
      });
    }
  }
  return checks;
}

const envelopeSchema = z.object({ repository: z.object({ clone_url: z.string() }), sender: login });

export function originOf(payload: unknown): Pick<ForgeEvent, 'repositoryUrl' | 'user'> {
  const { repository, sender } = envelopeSchema.parse(payload);
  return { repositoryUrl: repository.clone_url, user: sender };
}

export const actionOf = (payload: unknown) => z.object({ action: text }).parse(payload).action;

export function ciFailed(payload: unknown, commit: string, branch: string | null): ForgeEvent {
  return { ...originOf(payload), type: 'ci_failed', id: `ci:${commit}`, commit, branch };
}

const commentEvent = z.object({
  issue: z.object({ number: z.number(), pull_request: z.unknown().optional() }),
  comment: z.object({ id: z.number(), body: text }),
});

export function readComment(payload: unknown): ForgeEvent | null {
  if (actionOf(payload) !== 'created') return null;
  const { issue, comment } = commentEvent.parse(payload);
  if (!issue.pull_request) return null;
  const id = `comment:${comment.id}`;
  return { ...originOf(payload), type: 'commented', id, pullRequest: issue.number, text: comment.body };
}

const statusEvent = z.object({
  sha: commitId,
  state: z.string(),
  branches: z.array(z.object({ name: z.string(), commit: z.object({ sha: text }) })).nullish(),
});

/** A status belongs to a commit. The branches that GitHub lists with it may only contain that commit. */
export function readStatus(payload: unknown): ForgeEvent | null {
  const { sha, state, branches } = statusEvent.parse(payload);
  const [only, other] = (branches ?? []).filter(({ commit }) => commit.sha === sha);
  return isFailure(state) ? ciFailed(payload, sha, only && !other ? only.name : null) : null;
}

const repositoryId = z.object({ id: z.number() }).nullish();
const runEvent = z.object({
  workflow_run: z.object({
    conclusion: text,
    head_sha: commitId,
    head_branch: text,
    head_repository: repositoryId,
    repository: repositoryId,
  }),
});

export function readWorkflowRun(payload: unknown): ForgeEvent | null {
  if (actionOf(payload) !== 'completed') return null;
  const run = runEvent.parse(payload).workflow_run;
  const isFromFork = run.head_repository && run.head_repository.id !== run.repository?.id;
  return isFailure(run.conclusion) && !isFromFork
    ? ciFailed(payload, run.head_sha, run.head_branch || null)
    : null;
}
