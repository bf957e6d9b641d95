// A stand-in for GitLab below `/gitlab`, with the project `acme/team/app`.
import { COMMIT, paged, refuse, type Routes, type TestPull, type TestRepository } from './test-server.ts';

const API = '/gitlab/api/v4';
const PROJECT = `${API}/projects/acme%2Fteam%2Fapp`;
const USERS = ['bot', 'writer', 'boss', 'reader', 'asker', 'stranger'];
const LEVELS = { read: 20, write: 30, admin: 40 };

const showRequest = (pull: TestPull) => ({
  iid: pull.number,
  web_url: `https://example.com/acme/team/app/-/merge_requests/${pull.number}`,
  state: pull.state === 'open' ? 'opened' : pull.state,
  title: pull.title,
  description: pull.body || null,
  sha: COMMIT,
  source_branch: pull.branch,
  target_branch: pull.base,
  source_project_id: pull.isFromFork ? 2 : 1,
  target_project_id: 1,
});

const textsOf = ({ title, description }: Record<string, unknown>) => ({
  title: String(title),
  body: String(description),
  isDraft: String(title).startsWith('Draft:'),
});

const jobs = [
  { id: 10, name: 'lint', status: 'success', allow_failure: false },
  { id: 11, name: 'flaky', status: 'failed', allow_failure: true },
  { id: 12, name: 'unit', status: 'failed', allow_failure: false, failure_reason: 'script_failure' },
];
const statuses = [...jobs, { id: 13, name: 'outside', status: 'failed', description: 'It broke' }];

export function gitlabRoutes(repository: TestRepository): Routes {
  const notesOf = (kind?: string) => (kind === 'issues' ? repository.issueComments : repository.pullComments);
  return {
    [`GET ${API}/user`]: () => ({ body: { username: 'bot' } }),
    [`GET ${API}/users`]: ({ url }) => ({
      body: USERS.flatMap((name, id) => (name === url.searchParams.get('username') ? [{ id }] : [])),
    }),
    [`GET ${PROJECT}`]: () => ({ body: { id: 1 } }),
    [`GET ${PROJECT}/members/all/{id}`]: (_, id) => {
      const access = repository.access[USERS[Number(id)] ?? ''];
      return access
        ? { body: { access_level: LEVELS[access], state: 'active' } }
        : refuse(404, '404 Not found');
    },

    [`GET ${PROJECT}/issues/1`]: () => ({
      body: {
        title: 'Add sums',
        description: 'Please.',
        web_url: 'https://example.com/issues/1',
        author: { username: 'asker' },
      },
    }),
    [`GET ${PROJECT}/{kind}/{iid}/notes`]: (request, kind) => {
      const notes = notesOf(kind).map(({ author, body, extra }) => ({
        author: { username: author },
        body,
        created_at: '2025-01-01T00:00:00.000Z',
        system: false,
        ...extra,
      }));
      return paged(request, request.url.searchParams.get('sort') === 'asc' ? notes : notes.toReversed());
    },
    [`POST ${PROJECT}/{kind}/{iid}/notes`]: ({ body }, kind) => {
      notesOf(kind).push({ author: 'bot', body: String(body.body) });
      return { status: 201, body: { id: 1 } };
    },

    [`GET ${PROJECT}/merge_requests`]: (request) => {
      const pulls = repository.pulls.filter(
        ({ branch }) => branch === request.url.searchParams.get('source_branch'),
      );
      return paged(request, pulls.toReversed().map(showRequest));
    },
    [`POST ${PROJECT}/merge_requests`]: ({ body }) => {
      const [branch, base] = [String(body.source_branch), String(body.target_branch)];
      if (branch === base) return refuse(422, ["You can't use same project/branch for source and target"]);
      if (repository.hasOpenPull(branch))
        return refuse(409, ['Another open merge request already exists for this source branch']);
      return { status: 201, body: showRequest(repository.addPull({ branch, base, ...textsOf(body) })) };
    },
    [`GET ${PROJECT}/merge_requests/{iid}`]: (_, iid) =>
      repository.withPull(iid, (pull) => ({ body: showRequest(pull) })),
    [`PUT ${PROJECT}/merge_requests/{iid}`]: ({ body }, iid) =>
      repository.withPull(iid, (pull) => ({ body: showRequest(Object.assign(pull, textsOf(body))) })),

    [`GET ${PROJECT}/repository/commits/{sha}/statuses`]: (request, sha) =>
      paged(request, sha === COMMIT ? statuses : []),
    [`GET ${PROJECT}/pipelines`]: (request) =>
      paged(request, request.url.searchParams.get('sha') === COMMIT ? [{ id: 1 }] : []),
    [`GET ${PROJECT}/pipelines/1/jobs`]: (request) =>
      paged(
        request,
        jobs.filter(({ status }) => status === request.url.searchParams.get('scope[]')),
      ),
    [`GET ${PROJECT}/jobs/12/trace`]: () => ({ body: repository.log }),
  };
}
