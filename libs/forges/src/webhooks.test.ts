import { createHmac } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { forgeKinds } from '@crewline/contracts';
import { BadPayload, BadSignature, readWebhook, type ForgeKind } from './index.ts';
import { COMMIT } from './test-server.ts';

const SECRET = 'shared secret';
const URL = 'https://example.com/acme/app.git';
const TIME = '2025-01-01T00:00:00Z';

function headersFor(kind: ForgeKind, event: string, body: string, secret = SECRET) {
  const signature = createHmac('sha256', secret).update(body).digest('hex');
  return {
    github: { 'x-github-event': event, 'x-hub-signature-256': `sha256=${signature}` },
    gitlab: { 'x-gitlab-token': secret },
    gitea: { 'x-forgejo-event': event, 'x-forgejo-signature': signature },
  }[kind];
}

function deliver(kind: ForgeKind, event: string, payload: object) {
  const envelope =
    kind === 'gitlab'
      ? { object_kind: event, project: { git_http_url: URL }, user: { username: 'writer' } }
      : { repository: { clone_url: URL }, sender: { login: 'writer' } };
  const body = JSON.stringify({ ...envelope, ...payload });
  return readWebhook(kind, headersFor(kind, event, body), Buffer.from(body), SECRET);
}

describe.each(forgeKinds)('%s', (kind) => {
  const read =
    (body: string, headers: Record<string, string>, secret = SECRET) =>
    () =>
      readWebhook(kind, headers, Buffer.from(body), secret);

  test('a missing or wrong signature is refused, and so is an empty secret', () => {
    expect(read('{}', {})).toThrow(BadSignature);
    expect(read('{}', headersFor(kind, 'push', '{}', 'other'))).toThrow(BadSignature);
    expect(read('{}', headersFor(kind, 'push', '{}', ''), '')).toThrow(BadSignature);
    expect(read('{}', headersFor(kind, 'push', '{}'))()).toBeNull();
  });

  test('a body that cannot be read is named as such', () => {
    expect(read('<xml>', headersFor(kind, 'status', '<xml>'))).toThrow(/not JSON/);
    expect(() => deliver(kind, kind === 'gitlab' ? 'pipeline' : 'status', {})).toThrow(BadPayload);
  });
});

describe('GitHub', () => {
  const comment = (body: string, changes = {}) =>
    deliver('github', 'issue_comment', {
      action: 'created',
      issue: { number: 2, pull_request: {} },
      comment: { id: 5, body },
      ...changes,
    });

  test('a label gives the one that was added', () => {
    const payload = {
      action: 'labeled',
      issue: { number: 1, state: 'open', updated_at: TIME },
      label: { name: 'crewline' },
    };
    expect(deliver('github', 'issues', payload)).toMatchObject({
      type: 'labelled',
      issue: 1,
      labels: ['crewline'],
      user: 'writer',
      repositoryUrl: URL,
    });
    expect(deliver('github', 'issues', { ...payload, action: 'unlabeled' })).toBeNull();
  });

  test('only a new comment on a pull request counts, and not ours', () => {
    expect(comment('Rename it.')).toMatchObject({ type: 'commented', pullRequest: 2, text: 'Rename it.' });
    expect(comment('> <!-- crewline:a -->\n> Done.\n\nIt is not.')).not.toBeNull();
    expect(comment('<!-- crewline:a -->\n\nDone.')).toBeNull();
    expect(comment('Rename it.', { action: 'edited' })).toBeNull();
    expect(comment('Rename it.', { issue: { number: 1 } })).toBeNull();
  });

  test('a review and its line comments have one id, and an approval is nothing', () => {
    const pull_request = { number: 2 };
    const review = (state: string) =>
      deliver('github', 'pull_request_review', {
        action: 'submitted',
        pull_request,
        review: { id: 7, state, body: null },
      });
    const lines = [1, 2, 3, 4, 5].map((id) =>
      deliver('github', 'pull_request_review_comment', {
        action: 'created',
        pull_request,
        comment: { id, pull_request_review_id: 7, body: 'A' },
      }),
    );
    expect(new Set([review('changes_requested'), ...lines].map((event) => event?.id))).toEqual(
      new Set(['review:7']),
    );
    expect(review('approved')).toBeNull();
  });

  test("every report of a commit's failure has one id, and a fork's run is nothing", () => {
    const run = {
      conclusion: 'failure',
      head_sha: COMMIT,
      head_branch: 'a',
      repository: { id: 1 },
      head_repository: { id: 1 },
    };
    const workflow = (changes = {}) =>
      deliver('github', 'workflow_run', { action: 'completed', workflow_run: { ...run, ...changes } });
    const branches = [
      { name: 'later', commit: { sha: 'd'.repeat(40) } },
      { name: 'a', commit: { sha: COMMIT } },
    ];
    const failed = {
      type: 'ci_failed',
      id: `ci:${COMMIT}`,
      commit: COMMIT,
      branch: 'a',
      user: 'writer',
      repositoryUrl: URL,
    };
    expect(workflow()).toEqual(failed);
    expect(deliver('github', 'check_suite', { action: 'completed', check_suite: run })).toEqual(failed);
    expect(deliver('github', 'status', { sha: COMMIT, state: 'failure', branches })).toEqual(failed);
    expect(workflow({ conclusion: 'cancelled' })).toBeNull();
    expect(workflow({ head_repository: { id: 2 } })).toBeNull();
  });

  test('a form is read as JSON is, and a changed body is refused', () => {
    const payload = { sha: COMMIT, state: 'error', repository: { clone_url: URL }, sender: { login: 'ci' } };
    const body = new URLSearchParams({ payload: JSON.stringify(payload) }).toString();
    const headers = headersFor('github', 'status', body);
    expect(readWebhook('github', headers, Buffer.from(body), SECRET)).toMatchObject({ commit: COMMIT });
    expect(() => readWebhook('github', headers, Buffer.from(`${body}+`), SECRET)).toThrow(BadSignature);
  });
});

describe('GitLab', () => {
  test('the labels are those that a change added, or those of a new issue', () => {
    const [bug, crewline] = [{ title: 'bug' }, { title: 'crewline' }];
    const issue = (action: string, changes: object) =>
      deliver('gitlab', 'issue', {
        object_attributes: { iid: 1, action, state: 'opened', updated_at: TIME },
        labels: [bug, crewline],
        changes,
      });
    expect(issue('update', { labels: { previous: [bug], current: [bug, crewline] } })).toMatchObject({
      issue: 1,
      labels: ['crewline'],
      user: 'writer',
      repositoryUrl: URL,
    });
    expect(issue('open', {})).toMatchObject({ labels: ['bug', 'crewline'] });
    expect(issue('update', { labels: { previous: [bug, crewline], current: [crewline] } })).toBeNull();
    expect(issue('update', { title: {} })).toBeNull();
  });

  test('only a new, public note of a person on a merge request counts', () => {
    const note = (changes: object, merge_request: object | null = { iid: 2 }) =>
      deliver('gitlab', 'note', {
        object_attributes: { note: 'A', created_at: TIME, ...changes },
        merge_request,
      });
    expect(note({ action: 'create' })).toMatchObject({ type: 'commented', pullRequest: 2, text: 'A' });
    const ignored = [
      { action: 'update' },
      { system: true },
      { internal: true },
      { note: '<!-- crewline:a -->' },
    ];
    expect([...ignored.map((changes) => note(changes)), note({}, null)]).toEqual(Array(5).fill(null));
  });

  test("a failed pipeline counts, unless it is a fork's", () => {
    const pipeline = (status: string, merge_request: object | null = null) =>
      deliver('gitlab', 'pipeline', {
        object_attributes: { status, sha: COMMIT, ref: 'a', tag: false },
        merge_request,
      });
    expect(pipeline('failed')).toMatchObject({ type: 'ci_failed', commit: COMMIT, branch: 'a' });
    expect(pipeline('running')).toBeNull();
    expect(pipeline('failed', { source_project_id: 2, target_project_id: 1 })).toBeNull();
  });
});

describe('Forgejo and newer Gitea', () => {
  test('a failed run of Forgejo Actions counts', () => {
    const run = {
      status: 'failure',
      commit_sha: COMMIT,
      repository: { clone_url: URL },
      trigger_user: { login: 'bot' },
    };
    expect(deliver('gitea', 'action_run_failure', { run })).toMatchObject({
      type: 'ci_failed',
      commit: COMMIT,
      user: 'bot',
    });
    expect(deliver('gitea', 'action_run_failure', { run: { ...run, status: 'cancelled' } })).toBeNull();
  });

  test('the added labels are used where the payload names them', () => {
    const issue = {
      number: 1,
      state: 'open',
      updated_at: TIME,
      labels: [{ name: 'bug' }, { name: 'crewline' }],
    };
    const change = (added_labels: object[] | null) =>
      deliver('gitea', 'issues', { action: 'label_updated', issue, changes: { added_labels } });
    expect(change([{ name: 'bug' }])).toMatchObject({ labels: ['bug'] });
    expect(change(null)).toBeNull();
  });
});
