// A stand-in for GitHub Enterprise Server, with the repository `acme/app`.
import {
  COMMIT,
  paged,
  refuse,
  type Reply,
  type Routes,
  type TestPull,
  type TestRepository,
} from './test-server.ts';

const REPO = '/api/v3/repos/acme/app';
const NO_DRAFTS = 'Draft pull requests are not supported in this repository.';

const invalid = (message: string): Reply => ({
  status: 422,
  body: { message: 'Validation Failed', errors: [{ resource: 'PullRequest', code: 'custom', message }] },
});

const showPull = (pull: TestPull) => ({
  number: pull.number,
  node_id: `PR_${pull.number}`,
  html_url: `https://example.com/acme/app/pull/${pull.number}`,
  state: pull.state === 'open' ? 'open' : 'closed',
  merged_at: pull.state === 'merged' ? '2025-01-01T00:00:00Z' : null,
  draft: pull.isDraft,
  title: pull.title,
  body: pull.body || null,
  head: { ref: pull.branch, sha: COMMIT, repo: { id: pull.isFromFork ? 2 : 1 } },
  base: { ref: pull.base, sha: 'b'.repeat(40), repo: { id: 1 } },
});

const reviews: Record<string, object> = {
  7: { state: 'CHANGES_REQUESTED', body: 'Two things.' },
  8: { state: 'APPROVED', body: 'Fine.' },
};
const lineComments = [
  { pull_request_review_id: 6, path: 'old.ts', line: 1, body: 'From an earlier review.' },
  { pull_request_review_id: 7, path: 'a.ts', line: 3, original_line: 2, body: 'Rename this.' },
  { pull_request_review_id: 7, path: 'b.ts', original_line: 9, body: 'Test this.' },
  { pull_request_review_id: 8, path: 'c.ts', line: 1, body: 'Nice.' },
];
const runs = [
  { id: 1, name: 'CI', conclusion: 'failure' },
  { id: 2, name: 'Docs', conclusion: 'success' },
];
const jobs = [
  { id: 10, name: 'lint', conclusion: 'success' },
  { id: 11, name: 'build', conclusion: 'skipped' },
  { id: 12, name: 'unit', conclusion: 'failure', steps: [{ name: 'npm test', conclusion: 'failure' }] },
];
const checkRuns = [
  {
    name: 'unit',
    conclusion: 'failure',
    app: { slug: 'github-actions' },
    output: { title: null, summary: null },
  },
  {
    name: 'scan',
    conclusion: 'failure',
    app: { slug: 'scanner' },
    output: { title: '2 findings', summary: null },
  },
];
const statuses = [
  { context: 'outside', state: 'error', description: 'It broke' },
  { context: 'lint', state: 'success', description: null },
];

export function githubRoutes(repository: TestRepository): Routes {
  const commentsOf = (number?: string) =>
    number === '1' ? repository.issueComments : repository.pullComments;
  return {
    'GET /api/v3/user': () => ({ body: { login: 'bot' } }),
    [`GET ${REPO}`]: () => ({ body: { id: 1 } }),
    [`GET ${REPO}/collaborators/{user}/permission`]: (_, user = '') =>
      user === 'nobody'
        ? refuse(404, 'nobody is not a user')
        : { body: { permission: repository.access[user] ?? 'none' } },

    [`GET ${REPO}/issues/1`]: () => ({
      body: {
        title: 'Add sums',
        body: 'Please.',
        html_url: 'https://example.com/issues/1',
        user: { login: 'asker' },
      },
    }),
    [`GET ${REPO}/issues/{number}/comments`]: (request, number) =>
      paged(
        request,
        commentsOf(number).map(({ author, body }) => ({ user: { login: author }, body })),
      ),
    [`POST ${REPO}/issues/{number}/comments`]: ({ body: { body } }, number) => {
      if (String(body).length > 65_536) return invalid('Body is too long (maximum is 65536 characters)');
      commentsOf(number).push({ author: 'bot', body: String(body) });
      return { status: 201, body: { id: 1 } };
    },

    [`GET ${REPO}/pulls`]: (request) => {
      const { head, state = 'open' } = Object.fromEntries(request.url.searchParams);
      const pulls = repository.pulls.filter(
        (pull) => `acme:${pull.branch}` === head && ['all', pull.state].includes(state),
      );
      return paged(request, pulls.toReversed().map(showPull));
    },
    [`POST ${REPO}/pulls`]: ({ body: { head, base, title, body, draft } }) => {
      if (String(body).length > 65_536) return invalid('Body is too long (maximum is 65536 characters)');
      if (draft && !repository.hasDrafts) return invalid(NO_DRAFTS);
      if (head === base) return invalid('No commits between main and main');
      if (repository.hasOpenPull(head))
        return invalid(`A pull request already exists for acme:${String(head)}.`);
      const texts = { branch: String(head), base: String(base), title: String(title), body: String(body) };
      return { status: 201, body: showPull(repository.addPull({ ...texts, isDraft: draft === true })) };
    },
    [`GET ${REPO}/pulls/{number}`]: (_, number) =>
      repository.withPull(number, (pull) => ({ body: showPull(pull) })),
    [`PATCH ${REPO}/pulls/{number}`]: ({ body: { title, body } }, number) =>
      repository.withPull(number, (pull) => ({ body: showPull(Object.assign(pull, { title, body })) })),
    'POST /api/graphql': ({ body: { query, variables } }) =>
      repository.withPull((variables as { id: string }).id.slice(3), (pull) => {
        const isDraft = String(query).includes('convertPullRequestToDraft');
        if (isDraft && !repository.hasDrafts)
          return { body: { errors: [{ type: 'UNPROCESSABLE', message: NO_DRAFTS }] } };
        pull.isDraft = isDraft;
        return { body: { data: {} } };
      }),

    [`GET ${REPO}/pulls/{number}/reviews/{id}`]: (_request, _number, id = '') =>
      reviews[id] ? { body: reviews[id] } : refuse(404, 'Not Found'),
    [`GET ${REPO}/pulls/{number}/comments`]: (request) => paged(request, lineComments),

    [`GET ${REPO}/actions/runs`]: (request) =>
      paged(request, request.url.searchParams.get('head_sha') === COMMIT ? runs : [], (page) => ({
        workflow_runs: page,
      })),
    [`GET ${REPO}/actions/runs/1/jobs`]: (request) => paged(request, jobs, (page) => ({ jobs: page })),
    [`GET ${REPO}/actions/jobs/12/logs`]: () => ({ status: 302, headers: { location: '/stored-log' } }),
    'GET /stored-log': () => ({ body: repository.log }),
    [`GET ${REPO}/commits/{ref}/check-runs`]: (request, ref) =>
      paged(request, ref === COMMIT ? checkRuns : [], (page) => ({ check_runs: page })),
    [`GET ${REPO}/commits/{ref}/status`]: (request, ref) =>
      paged(request, ref === COMMIT ? statuses : [], (page) => ({ statuses: page })),
  };
}
