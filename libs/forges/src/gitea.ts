// Gitea, and Forgejo, which began as a copy of it.
import { createHash } from 'node:crypto';
import * as z from 'zod';
import type { Api } from './api.ts';
import { ForgeError, nullIfRefused } from './errors.ts';
import {
  actionOf,
  failedActionsJobs,
  failedStatuses,
  hasWritePermission,
  login,
  originOf,
  readComment,
  readStatus,
  readWorkflowRun,
  sharedCalls,
} from './github-style.ts';
import type { Client, Provider } from './provider.ts';
import { commitId, text, time } from './schemas.ts';
import { isSameSecret, signatureOf } from './signatures.ts';
import type { ForgeEvent, WantedPullRequest } from './types.ts';

/** The label keeps a branch's name after the branch is deleted, and `ref` does not. */
const side = z.object({ label: z.string(), sha: z.string(), repo_id: z.number() });
const pullSchema = z
  .object({
    number: z.number(),
    html_url: z.string(),
    state: z.enum(['open', 'closed']),
    merged: z.boolean(),
    title: z.string(),
    body: text,
    head: side,
    base: side,
  })
  .transform((pull) => ({
    number: pull.number,
    url: pull.html_url,
    state: pull.merged ? ('merged' as const) : pull.state,
    title: pull.title,
    body: pull.body,
    base: pull.base.label,
    branch: pull.head.label,
    headCommit: pull.head.sha,
    isFromFork: pull.head.repo_id !== pull.base.repo_id,
  }));
const pullsSchema = z
  .array(pullSchema.nullable())
  .transform((pulls) => pulls.filter((pull) => pull !== null));

const reviewsSchema = z.array(
  z.object({ id: z.number(), user: login, state: z.string(), body: text, submitted_at: time }),
);
const lineCommentsSchema = z.array(
  z.object({
    id: z.number(),
    user: login,
    path: z.string(),
    position: z.number(),
    original_position: z.number(),
    body: text,
  }),
);

const logins = z.array(login);
const teamsSchema = z.array(
  z.object({ id: z.number(), units_map: z.record(z.string(), z.string()).nullish() }),
);

const titleOf = ({ title, isDraft }: WantedPullRequest) => (isDraft ? `WIP: ${title}` : title);
const hashOf = (body: string) => createHash('sha256').update(body.trim()).digest('hex').slice(0, 12);

/**
 * Gitea gives a user's permission only to a repository's administrators, and leaves out what teams grant. A team's
 * members are known only to each other. Anyone may list the possible assignees: the writers, and teams that read.
 */
async function canWrite(api: Api, path: string, user: string): Promise<boolean> {
  const repo = `/repos/${path}`;
  const isAmong = (names: string[]) => names.some((name) => name.toLowerCase() === user.toLowerCase());
  const hasPermission = await hasWritePermission(api, repo, user).catch(nullIfRefused(403));
  if (hasPermission) return true;
  if (!isAmong(await api.get(`${repo}/assignees`, logins))) return false;
  // A repository that a user owns has no teams.
  const teams = await api.get(`${repo}/teams`, teamsSchema).catch(nullIfRefused(405));
  if (!teams) return hasPermission ?? true;

  let isCertain = hasPermission === false;
  for (const team of teams.filter(({ units_map }) => units_map?.['repo.code'] === 'write')) {
    const members = await api.list(`/teams/${team.id}/members`, logins).catch(nullIfRefused(403, 404));
    if (members && isAmong(members)) return true;
    if (!members) isCertain = false;
  }
  if (isCertain) return false;
  throw new ForgeError(
    `Gitea does not say whether ${user} may write to ${path}. Give the token the scope \`read:organization\`, and make its user an administrator of the repository and a member of each team that writes to it.`,
    { status: 403 },
  );
}

function connect(api: Api, path: string): Client {
  const repo = `/repos/${path}`;
  const pullRequest = (number: number) => api.get(`${repo}/pulls/${number}`, pullSchema);

  return {
    ...sharedCalls(api, repo),
    canWrite: (user) => canWrite(api, path, user),
    pullRequest,

    async pullRequestsOf({ branch, base }) {
      const open = await api.list(`${repo}/pulls`, pullsSchema, { state: 'open' });
      if (open.some((pull) => pull.branch === branch && !pull.isFromFork)) return open;
      // The list has no filter by branch, and the look-up misses one whose base was changed.
      const recent = await api.get(`${repo}/pulls`, pullsSchema, { state: 'closed', sort: 'recentupdate' });
      const branches = [base, ...branch.split('/')].map(encodeURIComponent).join('/');
      const named = await api.get(`${repo}/pulls/${branches}`, pullSchema).catch(nullIfRefused(404));
      return named ? [named, ...recent] : recent;
    },

    openPullRequest(wanted) {
      const pull = { head: wanted.branch, base: wanted.base, title: titleOf(wanted), body: wanted.body };
      return api.send('POST', `${repo}/pulls`, pull, pullSchema);
    },

    async updatePullRequest(stored, wanted) {
      const change = { title: titleOf(wanted), body: wanted.body };
      const isDone = ({ title, body }: typeof stored) => title === change.title && body === change.body;
      if (isDone(stored)) return;
      try {
        await api.send('PATCH', `${repo}/pulls/${stored.number}`, change, z.unknown());
      } catch (error) {
        // Of two edits at the same moment, one is refused.
        if (!(error instanceof ForgeError && error.message.includes('already changed'))) throw error;
        if (isDone(await pullRequest(stored.number))) return;
        throw new ForgeError(`${stored.url} was edited at the same moment. Retry.`, { isTemporary: true });
      }
    },

    async review({ id, user, pullRequest: number }) {
      const [, , at, hash] = id.split(':');
      const reviews = `${repo}/pulls/${number}/reviews`;
      const alike = (await api.list(reviews, reviewsSchema)).filter(
        (review) =>
          review.user === user &&
          /^(COMMENT|REQUEST_CHANGES)$/.test(review.state) &&
          hashOf(review.body) === hash,
      );
      const review = alike.findLast(({ submitted_at }) => submitted_at <= Number(at)) ?? alike[0];
      if (!review) return [];
      // Other people's replies are listed with the review that they answer.
      const comments = await api.get(`${reviews}/${review.id}/comments`, lineCommentsSchema);
      const own = comments.filter((comment) => comment.user === user).toSorted((a, b) => a.id - b.id);
      return [
        review,
        ...own.map((comment) => ({ ...comment, line: comment.position || comment.original_position })),
      ];
    },

    async failedChecks(commit) {
      const statuses = await failedStatuses(api, repo, commit);
      // Forgejo and older versions lack these routes, and some versions keep them for the owner.
      const jobs = await failedActionsJobs(api, repo, commit).catch(nullIfRefused(403, 404));
      return [...(jobs ?? []), ...statuses];
    },
  };
}

const labelNames = z
  .array(z.object({ name: z.string() }))
  .transform((labels) => labels.map(({ name }) => name));
const labelEvent = z.object({
  issue: z.object({ number: z.number(), state: z.string(), updated_at: time, labels: labelNames }),
  changes: z.object({ added_labels: labelNames.nullish() }).nullish(),
});

function readLabels(payload: unknown): ForgeEvent | null {
  if (actionOf(payload) !== 'label_updated') return null;
  const { issue, changes } = labelEvent.parse(payload);
  const labels = changes ? (changes.added_labels ?? []) : issue.labels;
  if (labels.length === 0 || issue.state === 'closed') return null;
  // Where the payload does not say what changed, all changes share one id, so that a second label starts nothing.
  const id = changes ? `label:${issue.number}:${issue.updated_at}:${labels.join()}` : `label:${issue.number}`;
  return { ...originOf(payload), type: 'labelled', id, issue: issue.number, labels };
}

const reviewEvent = z.object({
  pull_request: z.object({ number: z.number(), updated_at: time, review_comments: z.number().default(0) }),
  review: z.object({ content: text }),
});

/** The payload has no id of the review, so its time and text stand for it, with the count of reviews so far. */
function readReview(payload: unknown): ForgeEvent {
  const { pull_request: pull, review } = reviewEvent.parse(payload);
  const origin = originOf(payload);
  const id = [
    'review',
    pull.number,
    pull.updated_at,
    hashOf(review.content),
    pull.review_comments,
    origin.user,
  ];
  return { ...origin, type: 'commented', id: id.join(':'), pullRequest: pull.number, text: review.content };
}

const forgejoRunEvent = z.object({
  run: z.object({
    status: z.string(),
    commit_sha: commitId,
    is_fork_pull_request: z.boolean().default(false),
    repository: z.object({ clone_url: z.string() }),
    trigger_user: login,
  }),
});

function readForgejoRun(payload: unknown): ForgeEvent | null {
  const { run } = forgejoRunEvent.parse(payload);
  if (run.status !== 'failure' || run.is_fork_pull_request) return null;
  const origin = { repositoryUrl: run.repository.clone_url, user: run.trigger_user };
  return { ...origin, type: 'ci_failed', id: `ci:${run.commit_sha}`, commit: run.commit_sha, branch: null };
}

export const gitea: Provider = {
  name: 'Gitea',
  hosts: ['codeberg.org', 'gitea.com'],
  gitUser: 'oauth2',
  tokenNeeds: 'the scopes `write:repository`, `write:issue` and `read:user`',
  maxBodyCharacters: 250_000,
  hasSubgroups: false,
  pageSize: { limit: 50 },
  apiUrl: (webUrl) => `${webUrl}/api/v1`,
  connect,
  isSigned: (headers, body, secret) =>
    isSameSecret(headers['x-forgejo-signature'] ?? headers['x-gitea-signature'], signatureOf(body, secret)),
  readEvent(headers, payload) {
    switch (headers['x-forgejo-event'] ?? headers['x-gitea-event']) {
      case 'issues':
        return readLabels(payload);
      case 'issue_comment':
        return readComment(payload);
      case 'pull_request_comment':
      case 'pull_request_rejected':
        return readReview(payload);
      case 'status':
        return readStatus(payload);
      case 'workflow_run':
        return readWorkflowRun(payload);
      case 'action_run_failure':
        return readForgejoRun(payload);
      default:
        return null;
    }
  },
};
