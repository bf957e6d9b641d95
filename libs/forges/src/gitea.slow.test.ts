import { startGitea, until, type Gitea, type GiteaRepository, type GiteaUser } from '@crewline/testing';
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import {
  BadSignature,
  gitUserFor,
  inertMarkdown,
  inertText,
  openForge,
  readWebhook,
  type CommentedEvent,
} from './index.ts';

const SECRET = 'shared secret';
const WAIT_MS = 30_000;
const wanted = { branch: 'crewline/a', base: 'main', title: 'Add sums', body: 'Verified.', isDraft: false };

let gitea: Gitea;
let owner: GiteaUser, bot: GiteaUser, writer: GiteaUser, reader: GiteaUser;
let repositories = 0;

beforeAll(async () => {
  gitea = await startGitea();
  owner = await gitea.createUser('owner');
  bot = await gitea.createUser('bot');
  writer = await gitea.createUser('writer');
  reader = await gitea.createUser('reader');
});
afterAll(() => gitea.stop());

const forgeAt = (url: string, token: string | null) =>
  openForge({ kind: 'gitea', url: gitea.url, token }, url);

async function setUp({ isPrivate = true } = {}) {
  const repository = await gitea.createRepository(
    owner,
    `app-${++repositories}`,
    { 'a.txt': '1\n' },
    { isPrivate },
  );
  await repository.addCollaborator(bot, 'write');
  await repository.addCollaborator(writer, 'write');
  await repository.addCollaborator(reader, 'read');
  const commit = await repository.commit({ 'a.txt': '1\n2\n3\n4\n5\n' }, { newBranch: wanted.branch });
  return { repository, commit, forge: forgeAt(repository.cloneUrl, bot.token) };
}

async function listen(repository: GiteaRepository) {
  const deliveries: { headers: IncomingHttpHeaders; body: Buffer }[] = [];
  const server = createServer(async (request, response) => {
    deliveries.push({ headers: request.headers, body: await buffer(request) });
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  await repository.addWebhook(`http://127.0.0.1:${(server.address() as AddressInfo).port}/`, SECRET);
  return async (cause: () => Promise<unknown>) => {
    const count = deliveries.length;
    await cause();
    const { headers, body } = await until(() => deliveries[count], WAIT_MS);
    expect(() => readWebhook('gitea', headers, body, 'another secret')).toThrow(BadSignature);
    return readWebhook('gitea', headers, body, SECRET);
  };
}

test('write access is known to a token of the owner and to one of a mere writer', async () => {
  const { repository, forge } = await setUp();
  expect(await forge.ownUser()).toBe('bot');
  for (const asker of [forge, forgeAt(repository.url, owner.token)]) {
    const answers = await Promise.all(
      ['owner', 'Writer', 'reader', 'nobody'].map((user) => asker.canWrite(user)),
    );
    expect(answers).toEqual([true, true, false, false]);
  }
});

test("in an organisation, a team's writer is known, and a team's reader is never taken for one", async () => {
  const member = await gitea.createUser('member', ['read:repository', 'read:organization']);
  await gitea.api('POST', '/orgs', { username: 'acme' }, owner);
  await gitea.api('POST', '/orgs/acme/repos', { name: 'app', private: true }, owner);
  async function addTeam(level: string, user: GiteaUser) {
    const units_map = { 'repo.code': level, 'repo.pulls': level, 'repo.issues': 'write' };
    const team = { name: level, permission: 'read', includes_all_repositories: true, units_map };
    const { id } = await gitea.api<{ id: number }>('POST', '/orgs/acme/teams', team);
    await gitea.api('PUT', `/teams/${id}/members/${user.name}`);
    return id;
  }
  await addTeam('read', reader);
  const writers = await addTeam('write', writer);
  const forge = forgeAt(`${gitea.url}/acme/app`, member.token);
  const answers = () =>
    Promise.all(['owner', 'writer', 'reader', 'bot'].map((user) => forge.canWrite(user).catch(String)));
  const unknown = expect.stringContaining('a member of each team that writes');

  await gitea.api('PUT', `/teams/${writers}/members/member`);
  expect(await answers()).toEqual([unknown, true, unknown, false]);
  await gitea.api('PUT', '/repos/acme/app/collaborators/member', { permission: 'admin' });
  expect(await answers()).toEqual([true, true, false, false]);
});

test('an issue comes with the comments of its author and of writers, and ours is posted once', async () => {
  const { repository, forge } = await setUp({ isPrivate: false });
  const number = await repository.createIssue('Add sums', 'Please.', writer);
  for (const user of [reader, owner, writer]) await repository.comment(number, `From ${user.name}`, user);
  await forge.comment({ type: 'issue', number }, 'started', 'Started.');
  await forge.comment({ type: 'issue', number }, 'started', 'Started.');

  expect(await repository.comments(number)).toHaveLength(4);
  expect(await forge.readIssue(number)).toEqual({
    title: 'Add sums',
    body: 'Please.',
    url: `${repository.url}/issues/${number}`,
    comments: ['owner', 'writer'].map((author) => ({ author, body: `From ${author}` })),
    uncheckedComments: 0,
  });
  expect(await forgeAt(repository.url, null).readIssue(number)).toMatchObject({
    comments: [{ author: 'writer' }],
    uncheckedComments: 2,
  });
});

test('a pull request goes from draft to ready to merged, and then stays as it is', async () => {
  const { repository, forge, commit } = await setUp();
  const opened = await forge.putPullRequest({ ...wanted, body: 'Not verified.', isDraft: true });
  const stored = () => repository.api('GET', `/pulls/${opened.number}`);
  expect(await stored()).toMatchObject({ draft: true });
  expect(await forge.putPullRequest(wanted)).toEqual(opened);
  expect(await stored()).toMatchObject({ draft: false, title: wanted.title, body: wanted.body });
  expect(await forge.readPullRequest(opened.number)).toEqual({
    ...opened,
    branch: wanted.branch,
    headCommit: commit,
    isFromFork: false,
  });
  await expect(forge.readIssue(opened.number)).rejects.toThrow(/is a pull request/);

  await repository.merge(opened.number);
  await repository.api('DELETE', `/branches/${wanted.branch}`);
  expect(await forge.putPullRequest({ ...wanted, title: 'Other' })).toEqual({ ...opened, state: 'merged' });
  expect(await stored()).toMatchObject({ title: wanted.title });
});

test('deliveries that race leave one open pull request, and all name it', async () => {
  const { repository, forge } = await setUp();
  for (const body of ['First.', 'Second.']) {
    const pulls = await Promise.all([1, 2, 3, 4].map(() => forge.putPullRequest({ ...wanted, body })));
    expect(pulls.map(({ number }) => number)).toEqual([1, 1, 1, 1]);
    expect(await repository.api('GET', '/pulls?state=open')).toMatchObject([{ number: 1, body }]);
  }
});

test("a fork's branch of the same name is left alone, and a closed pull request stays closed", async () => {
  const { repository, forge } = await setUp();
  await repository.api('POST', '/forks', {}, writer);
  await repository.api(
    'POST',
    '/pulls',
    { head: `writer:${wanted.branch}`, base: 'main', title: 'Mine' },
    writer,
  );
  expect(await forge.readPullRequest(1)).toMatchObject({ branch: wanted.branch, isFromFork: true });
  expect(await forge.putPullRequest(wanted)).toMatchObject({ number: 2, state: 'open' });
  await repository.api('PATCH', '/pulls/2', { state: 'closed' });
  expect(await forge.putPullRequest(wanted)).toMatchObject({ number: 2, state: 'closed' });
  const again = await forge.putPullRequest({ ...wanted, commit: '0'.repeat(40) });
  expect(again).toMatchObject({ number: 3, state: 'open' });
  await forge.putPullRequest({ ...wanted, title: 'Other', body: 'A verdict.', isGuest: true });
  expect((await repository.api('GET', '/pulls/3')).title).toBe(wanted.title);
  expect((await repository.comments(3)).map(({ body }) => body)).toEqual([
    expect.stringContaining('A verdict.'),
  ]);
});

test("labels arrive as webhooks, and an issue's later labels have the same id", async () => {
  const { repository } = await setUp();
  const eventOf = await listen(repository);
  expect(await eventOf(() => repository.createIssue('Add sums', 'Please.'))).toBeNull();
  const event = await eventOf(() => repository.addLabel(1, 'crewline', writer));
  expect(event).toMatchObject({
    type: 'labelled',
    issue: 1,
    labels: ['crewline'],
    user: 'writer',
    repositoryUrl: repository.cloneUrl,
  });
  expect(await eventOf(() => repository.addLabel(1, 'bug'))).toMatchObject({ id: event?.id });
});

test('comments and reviews arrive as webhooks, and each review is read with its line comments', async () => {
  const { repository, forge } = await setUp();
  const { number } = await forge.putPullRequest(wanted);
  const eventOf = await listen(repository);
  expect(await eventOf(() => forge.comment({ type: 'pull_request', number }, 'a', 'Done.'))).toBeNull();
  expect(
    await eventOf(() => repository.review(number, { event: 'APPROVED', body: 'Fine.' }, writer)),
  ).toBeNull();

  const comments = [1, 2, 3, 4, 5].map((line) => ({ path: 'a.txt', line, body: `No. ${line}` }));
  const events = [
    await eventOf(() => repository.comment(number, 'Rename it.', writer)),
    await eventOf(() =>
      repository.review(number, { event: 'REQUEST_CHANGES', body: 'Five things.', comments }, writer),
    ),
    await eventOf(() => repository.review(number, { comments: comments.slice(1, 2) }, writer)),
  ] as CommentedEvent[];
  expect(events).toMatchObject(
    Array.from({ length: 3 }, () => ({ type: 'commented', pullRequest: number, user: 'writer' })),
  );
  expect(new Set(events.map(({ id }) => id)).size).toBe(3);
  const lines = comments.map(({ line, body }) => `a.txt, line ${line}:\n${body}`);
  expect(await Promise.all(events.map((event) => forge.readReview(event)))).toEqual([
    'Rename it.',
    ['Five things.', ...lines].join('\n\n'),
    lines[1],
  ]);
});

test('a failed status arrives as a webhook, and is found among more than a page of others', async () => {
  const { repository, forge, commit } = await setUp();
  await repository.setStatus(commit, { state: 'failure', context: 'old', description: 'The first' });
  await repository.setStatus(commit, { state: 'failure', context: 'lint' });
  for (let job = 0; job < 55; job++)
    await repository.setStatus(commit, { state: 'success', context: `job ${job}` });
  const eventOf = await listen(repository);
  expect(await eventOf(() => repository.setStatus(commit, { state: 'success', context: 'lint' }))).toBeNull();
  const failure = { state: 'failure', context: 'unit', description: 'Got 4' } as const;
  expect(await eventOf(() => repository.setStatus(commit, failure))).toMatchObject({
    type: 'ci_failed',
    commit,
    branch: null,
  });
  for (const asker of [forge, forgeAt(repository.url, owner.token)]) {
    expect((await asker.failedChecks(commit)).split('\n\n').toSorted()).toEqual([
      'Failed: old\nThe first',
      'Failed: unit\nGot 4',
    ]);
  }
});

test('inert text mentions nobody and closes nothing on a merge, where the same text as it is does', async () => {
  const { repository, forge } = await setUp({ isPrivate: false });

  async function merge(name: string, markdown: (text: string) => string, plain: (text: string) => string) {
    const mentioned = await gitea.createUser(name);
    const issues = [];
    for (let count = 0; count < 6; count++) issues.push(await repository.createIssue(name, ''));
    const [a, b, c, d, e, f] = issues;
    const message = plain(`Change\n\nCloses #${a} and \`x\` fixes ${repository.url}/issues/${b}`);
    await repository.commit({ [name]: '' }, { newBranch: name, message });
    const { number } = await forge.putPullRequest({
      ...wanted,
      branch: name,
      title: plain(`Closes #${c}`),
      body: markdown(
        `Closes #${d}\n\nFixes owner/${repository.name}#${e} and resolves #${f}. Ask @${mentioned.name}`,
      ),
    });
    await repository.merge(number);
    return { issues, mentioned };
  }
  const stateOf = async (number: number) =>
    (await repository.api<{ state: string }>('GET', `/issues/${number}`)).state;
  const mentionsOf = (user: GiteaUser) =>
    repository.api<unknown[]>('GET', `/issues?state=all&mentioned_by=${user.name}`);

  const inert = await merge('inert', inertMarkdown, inertText);
  const control = await merge('control', String, String);
  await until(
    async () => (await Promise.all(control.issues.map(stateOf))).every((state) => state === 'closed'),
    WAIT_MS,
  );
  expect(await mentionsOf(control.mentioned)).toHaveLength(1);

  expect(await mentionsOf(inert.mentioned)).toEqual([]);
  for (const number of inert.issues) {
    expect(await stateOf(number)).toBe('open');
    expect((await repository.api('GET', `/issues/${number}/timeline`)) ?? []).toEqual([]);
  }
});

test('Gitea shows inert Markdown as plain text in its table cell', async () => {
  const text =
    '# <img src=x> ![a](http://example.com/a.png) | a@example.com www.example.com\n\n- [ ] $x$ `y` \\| :gitea: @owner';
  const markdown = `| h |\n| - |\n| ${inertMarkdown(text)} |`;
  const response = await fetch(`${gitea.url}/api/v1/markdown`, {
    method: 'POST',
    headers: {
      authorization: `token ${(await gitea.createUser('renderer', ['all'])).token}`,
      'content-type': 'application/json',
    },
    body: JSON.stringify({ Text: markdown, Mode: 'comment' }),
  });
  const [, cell = ''] = /<td>(.*)<\/td>/s.exec(await response.text()) ?? [];
  expect(cell.replaceAll('\u2060', '')).toBe(
    text.replace('\n\n', ' ').replace('<', '&lt;').replace('>', '&gt;'),
  );
});

test('a wrong token, a missing scope and a missing repository are each named', async () => {
  const { repository } = await setUp();
  const narrow = await gitea.createUser('narrow', ['read:repository']);
  await expect(forgeAt(repository.url, 'f'.repeat(40)).ownUser()).rejects.toThrow(
    /wrong, expired or revoked/,
  );
  await expect(forgeAt(repository.url, narrow.token).ownUser()).rejects.toThrow(
    /The token needs .*read:user/,
  );
  await expect(forgeAt(`${repository.url}-gone`, bot.token).readIssue(1)).rejects.toThrow(
    /no such repository/,
  );
});

test('git signs in with the token and its user name, and a branch can be protected', async () => {
  const { repository, commit } = await setUp();
  const header = `http.extraHeader=Authorization: Basic ${btoa(`${gitUserFor('gitea')}:${bot.token}`)}`;
  const { stdout } = await promisify(execFile)('git', ['-c', header, 'ls-remote', repository.cloneUrl]);
  expect(stdout).toContain(commit);
  await repository.protectBranch('crewline/*');
  await expect(repository.commit({ 'b.txt': '' }, { branch: wanted.branch })).rejects.toThrow(/403/);
});
