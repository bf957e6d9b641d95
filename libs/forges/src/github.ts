import * as z from 'zod';
import type { Api } from './api.ts';
import { ForgeError, nullIfRefused } from './errors.ts';
import {
  actionOf,
  ciFailed,
  failedActionsJobs,
  failedStatuses,
  hasWritePermission,
  isFailure,
  originOf,
  readComment,
  readStatus,
  readWorkflowRun,
  sharedCalls,
} from './github-style.ts';
import type { Client, FailedCheck, Provider } from './provider.ts';
import { commitId, text, time } from './schemas.ts';
import { isSameSecret, signatureOf } from './signatures.ts';
import type { ForgeEvent } from './types.ts';

const side = z.object({ ref: z.string(), sha: z.string(), repo: z.object({ id: z.number() }).nullable() });
const pullSchema = z
  .object({
    number: z.number(),
    node_id: z.string(),
    html_url: z.string(),
    state: z.enum(['open', 'closed']),
    merged_at: text,
    draft: z.boolean().default(false),
    title: z.string(),
    body: text,
    head: side,
    base: side,
  })
  .transform((pull) => ({
    number: pull.number,
    nodeId: pull.node_id,
    url: pull.html_url,
    state: pull.merged_at ? ('merged' as const) : pull.state,
    isDraft: pull.draft,
    title: pull.title,
    body: pull.body,
    base: pull.base.ref,
    branch: pull.head.ref,
    headCommit: pull.head.sha,
    isFromFork: pull.head.repo?.id !== pull.base.repo?.id,
  }));

const reviewSchema = z.object({ state: z.string(), body: text });
const lineCommentsSchema = z.array(
  z.object({
    pull_request_review_id: z.number().nullable(),
    path: z.string(),
    line: z.number().nullish(),
    original_line: z.number().nullish(),
    body: text,
  }),
);
const checkRunsSchema = z
  .object({
    check_runs: z.array(
      z.object({
        name: z.string(),
        conclusion: text,
        app: z.object({ slug: text }).nullable(),
        output: z.object({ title: text, summary: text }),
      }),
    ),
  })
  .transform((page) => page.check_runs);
const graphqlSchema = z.object({
  errors: z.array(z.object({ type: text, message: z.string() })).default([]),
});

const asksForChanges = (state: string) => /^(commented|changes_requested)$/i.test(state);

/** REST cannot change this. Resolves to false where the repository cannot have drafts. */
async function setDraft(api: Api, nodeId: string, isDraft: boolean): Promise<boolean> {
  const mutation = isDraft ? 'convertPullRequestToDraft' : 'markPullRequestReadyForReview';
  const query = `mutation($id: ID!) { ${mutation}(input: { pullRequestId: $id }) { clientMutationId } }`;
  // It is beside `/api/v3` on a server of one's own, and at the root of `api.github.com`.
  const { errors } = await api.send(
    'POST',
    '/../graphql',
    { query, variables: { id: nodeId } },
    graphqlSchema,
  );
  const [error] = errors;
  if (!error) return true;
  const isTemporary = error.type.startsWith('RATE_LIMIT');
  if (isDraft && !isTemporary) return false;
  const message = `GitHub did not change the pull request's draft state: ${api.withoutToken(error.message)}`;
  throw new ForgeError(message, { isTemporary });
}

function connect(api: Api, path: string): Client {
  const repo = `/repos/${path}`;
  const pullRequest = (number: number) => api.get(`${repo}/pulls/${number}`, pullSchema);

  async function failedCheckRuns(commit: string, hasActionsJobs: boolean): Promise<FailedCheck[]> {
    const runs = await api.list(`${repo}/commits/${commit}/check-runs`, checkRunsSchema);
    return runs
      .filter(
        ({ conclusion, app }) => isFailure(conclusion) && !(hasActionsJobs && app?.slug === 'github-actions'),
      )
      .map(({ name, output }) => ({ name, description: `${output.title}\n${output.summary}`.trim() }));
  }

  return {
    ...sharedCalls(api, repo),
    canWrite: (user) => hasWritePermission(api, repo, user),
    pullRequest,
    pullRequestsOf: ({ branch }) =>
      api.list(`${repo}/pulls`, z.array(pullSchema), {
        state: 'all',
        head: `${path.split('/')[0]}:${branch}`,
      }),

    async openPullRequest({ branch, base, title, body, isDraft }) {
      const pull = { head: branch, base, title, body };
      try {
        return await api.send('POST', `${repo}/pulls`, { ...pull, draft: isDraft }, pullSchema);
      } catch (error) {
        const hasNoDrafts = error instanceof ForgeError && /draft pull requests are not/i.test(error.message);
        if (!hasNoDrafts) throw error;
        return api.send('POST', `${repo}/pulls`, { ...pull, title: `WIP: ${title}` }, pullSchema);
      }
    },

    async updatePullRequest({ number }, { title, body, isDraft }) {
      const stored = await pullRequest(number);
      const isSet = stored.isDraft === isDraft || (await setDraft(api, stored.nodeId, isDraft));
      const change = { title: isSet ? title : `WIP: ${title}`, body };
      if (stored.title === change.title && stored.body === body) return;
      await api.send('PATCH', `${repo}/pulls/${number}`, change, z.unknown());
    },

    async review({ id, pullRequest: number }) {
      const reviewId = Number(id.split(':')[1]);
      const review = await api.get(`${repo}/pulls/${number}/reviews/${reviewId}`, reviewSchema);
      if (!asksForChanges(review.state)) return [];
      // A review's own list of comments gives places in the diff, and no line numbers.
      const all = await api.list(`${repo}/pulls/${number}/comments`, lineCommentsSchema);
      const own = all.filter((comment) => comment.pull_request_review_id === reviewId);
      return [review, ...own.map((comment) => ({ ...comment, line: comment.line ?? comment.original_line }))];
    },

    async failedChecks(commit) {
      // A fine-grained token may be allowed only some of the three.
      const jobs = await failedActionsJobs(api, repo, commit).catch(nullIfRefused(403, 404));
      const runs = await failedCheckRuns(commit, jobs !== null).catch(nullIfRefused(403));
      const found = [...(jobs ?? []), ...(runs ?? [])];
      const statuses = failedStatuses(api, repo, commit);
      return [
        ...found,
        ...((await (found.length > 0 ? statuses.catch(nullIfRefused(403)) : statuses)) ?? []),
      ];
    },
  };
}

const numbered = z.object({ number: z.number() });
const labelEvent = z.object({
  issue: numbered.extend({ state: text, updated_at: time }),
  label: z.object({ name: z.string() }).optional(),
});
const reviewEvent = z.object({ pull_request: numbered, review: reviewSchema.extend({ id: z.number() }) });
const lineCommentEvent = z.object({
  pull_request: numbered,
  comment: z.object({ id: z.number(), pull_request_review_id: z.number().nullable(), body: text }),
});
const suite = z.object({ conclusion: text, head_sha: commitId, head_branch: text });

function readLabel(payload: unknown): ForgeEvent | null {
  if (actionOf(payload) !== 'labeled') return null;
  const { issue, label } = labelEvent.parse(payload);
  if (!label || issue.state === 'closed') return null;
  const id = `label:${issue.number}:${issue.updated_at}:${label.name}`;
  return { ...originOf(payload), type: 'labelled', id, issue: issue.number, labels: [label.name] };
}

function readReview(payload: unknown): ForgeEvent | null {
  if (actionOf(payload) !== 'submitted') return null;
  const { pull_request: pull, review } = reviewEvent.parse(payload);
  if (!asksForChanges(review.state)) return null;
  const id = `review:${review.id}`;
  return { ...originOf(payload), type: 'commented', id, pullRequest: pull.number, text: review.body };
}

function readLineComment(payload: unknown): ForgeEvent | null {
  if (actionOf(payload) !== 'created') return null;
  const { pull_request: pull, comment } = lineCommentEvent.parse(payload);
  const review = comment.pull_request_review_id;
  const id = review === null ? `line-comment:${comment.id}` : `review:${review}`;
  return { ...originOf(payload), type: 'commented', id, pullRequest: pull.number, text: comment.body };
}

function readCheckSuite(payload: unknown): ForgeEvent | null {
  if (actionOf(payload) !== 'completed') return null;
  const { conclusion, head_sha, head_branch } = z.object({ check_suite: suite }).parse(payload).check_suite;
  return isFailure(conclusion) ? ciFailed(payload, head_sha, head_branch || null) : null;
}

const readers = new Map([
  ['issues', readLabel],
  ['pull_request_review', readReview],
  ['pull_request_review_comment', readLineComment],
  ['check_suite', readCheckSuite],
  ['issue_comment', readComment],
  ['status', readStatus],
  ['workflow_run', readWorkflowRun],
]);

export const github: Provider = {
  name: 'GitHub',
  hosts: ['github.com'],
  gitUser: 'x-access-token',
  tokenNeeds:
    'the `repo` scope or, if fine-grained, write access to Contents, Issues and Pull requests and read access to Actions and Commit statuses',
  maxBodyCharacters: 65_536,
  hasSubgroups: false,
  pageSize: { per_page: 100 },
  apiUrl(webUrl) {
    const { hostname } = new URL(webUrl);
    return /^github\.com$|\.ghe\.com$/.test(hostname) ? `https://api.${hostname}` : `${webUrl}/api/v3`;
  },
  connect,
  isSigned: (headers, body, secret) =>
    isSameSecret(headers['x-hub-signature-256'], `sha256=${signatureOf(body, secret)}`),
  readEvent: (headers, payload) => readers.get(String(headers['x-github-event']))?.(payload) ?? null,
};
