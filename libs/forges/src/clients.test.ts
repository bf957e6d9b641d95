import { afterEach, describe, expect, test } from 'vitest';
import { openForge, readWebhook, type CommentedEvent } from './index.ts';
import { COMMIT, refuse, TOKEN } from './test-server.ts';
import { startStandIn, stopServers, wanted } from './test-stand-ins.ts';

const BODY_LIMITS = { github: 65_536, gitlab: 300_000 };

afterEach(stopServers);

describe.each(['github', 'gitlab'] as const)('%s', (kind) => {
  test('an issue comes with the comments of its author and of writers, from every page', async () => {
    const { forge, repository } = await startStandIn(kind);
    const authors = ['stranger', 'writer', 'reader', 'nobody', 'asker', 'writer', 'boss'];
    repository.issueComments.push(...authors.map((author, index) => ({ author, body: `No. ${index}` })));
    await forge.comment({ type: 'issue', number: 1 }, 'started', 'Started.');

    expect(await forge.readIssue(1)).toEqual({
      title: 'Add sums',
      body: 'Please.',
      url: 'https://example.com/issues/1',
      comments: [1, 4, 5, 6].map((index) => ({ author: authors[index], body: `No. ${index}` })),
      uncheckedComments: 0,
    });
  });

  test('comments whose authors the token may not look up are left out and counted', async () => {
    const { forge, repository, server } = await startStandIn(kind);
    repository.issueComments.push({ author: 'writer', body: 'A' }, { author: 'asker', body: 'B' });
    server.intercept = ({ url }) => (/permission|members/.test(url.pathname) ? refuse(403, 'No') : undefined);
    expect(await forge.readIssue(1)).toMatchObject({ comments: [{ body: 'B' }], uncheckedComments: 1 });
  });

  test("an issue that is too long is refused, but a stranger's comment cannot make it so", async () => {
    const { forge, repository } = await startStandIn(kind);
    repository.issueComments.push({ author: 'stranger', body: 'x'.repeat(200_000) });
    expect((await forge.readIssue(1)).comments).toEqual([]);
    repository.issueComments.push({ author: 'asker', body: 'x'.repeat(200_000) });
    await expect(forge.readIssue(1)).rejects.toThrow(/the limit is 200,000/);
  });

  test('a pull request is opened once, then updated, in and out of draft', async () => {
    const { forge, repository } = await startStandIn(kind);
    const opened = await forge.putPullRequest({ ...wanted, body: 'Not verified.', isDraft: true });
    expect(repository.pulls).toMatchObject([{ isDraft: true, body: 'Not verified.' }]);
    expect(await forge.putPullRequest(wanted)).toEqual(opened);
    expect(repository.pulls).toMatchObject([wanted]);
    await forge.putPullRequest({ ...wanted, isDraft: true });
    expect(repository.pulls).toMatchObject([{ isDraft: true }]);
    const details = { branch: wanted.branch, headCommit: COMMIT, isFromFork: false };
    expect(await forge.readPullRequest(opened.number)).toEqual({ ...opened, ...details });
  });

  test('the loser of a race updates the pull request of the winner', async () => {
    const { forge, repository, server } = await startStandIn(kind);
    server.intercept = ({ method }) => {
      if (method === 'POST') repository.addPull({});
    };
    expect(await forge.putPullRequest(wanted)).toMatchObject({ number: 2, state: 'open' });
    expect(repository.pulls).toMatchObject([wanted]);
  });

  test("a fork's branch of the same name is left alone", async () => {
    const { forge, repository } = await startStandIn(kind);
    for (let count = 0; count < 3; count++) repository.addPull({ isFromFork: true });
    expect(await forge.putPullRequest(wanted)).toMatchObject({ number: 5 });
    expect(repository.pulls.map(({ title }) => title)).toEqual(['Old', 'Old', 'Old', 'Add sums']);
    expect(await forge.readPullRequest(2)).toMatchObject({ isFromFork: true });
  });

  test.each(['closed', 'merged'] as const)('a %s pull request is returned unchanged', async (state) => {
    const { forge, repository, server } = await startStandIn(kind);
    repository.addPull({ state });
    expect(await forge.putPullRequest(wanted)).toMatchObject({ number: 2, state });
    expect(server.received.filter(({ method }) => method !== 'GET')).toEqual([]);
  });

  test("a refused pull request gives the forge's reason", async () => {
    const { forge } = await startStandIn(kind);
    await expect(forge.putPullRequest({ ...wanted, branch: 'main' })).rejects.toThrow(
      /No commits|same project/,
    );
  });

  test('a long title, body and comment are clipped', async () => {
    const { forge, repository } = await startStandIn(kind);
    const long = '😀'.repeat(200_000);
    await forge.putPullRequest({ ...wanted, title: long, body: long, isDraft: true });
    await forge.comment({ type: 'pull_request', number: 2 }, 'a', long);
    expect(repository.pulls[0]?.title.length).toBeLessThanOrEqual(255);
    expect(repository.pullComments).toHaveLength(1);
    for (const { body } of [...repository.pulls, ...repository.pullComments]) {
      expect(body.length).toBeLessThanOrEqual(BODY_LIMITS[kind]);
      expect(body.slice(-100)).toMatch(/😀\n\n_The rest is left out/);
    }
  });

  test("a comment is posted once for each id, and another user's copy of the marker does not stop it", async () => {
    const { forge, repository } = await startStandIn(kind);
    const copy = { author: 'stranger', body: '<!-- crewline:a -->' };
    repository.pullComments.push(copy, copy, copy);
    for (const id of ['a', 'a', 'a --> b', 'a --> b'])
      await forge.comment({ type: 'pull_request', number: 2 }, id, 'Done.');
    expect(repository.pullComments.slice(3).map(({ body }) => body)).toEqual([
      '<!-- crewline:a -->\n\nDone.',
      '<!-- crewline:a%20--%3E%20b -->\n\nDone.',
    ]);
  });

  test('failed checks come with the end of their logs, and the others are left out', async () => {
    const { forge, repository } = await startStandIn(kind);
    repository.log = `first line\n${'a passing test\n'.repeat(100_000)}\x1b[31mexpected 3, got 4\x1b[0m\n`;
    const report = await forge.failedChecks(COMMIT);
    expect(report).toContain('a passing test\nexpected 3, got 4');
    expect(report).toContain('Failed: outside\nIt broke');
    expect(report.match(/unit/g)).toHaveLength(1);
    expect(report).not.toMatch(/first line|lint|flaky/);
    expect(report.length).toBeLessThan(7000);
    expect(await forge.failedChecks('d'.repeat(40))).toBe('');
  });

  test('a log that prints the token does not pass it on', async () => {
    const { forge, repository } = await startStandIn(kind);
    repository.log = `TOKEN=${TOKEN}`;
    expect(await forge.failedChecks(COMMIT)).toContain('TOKEN=[token]');
  });

  test('a failed check whose log has expired is still named', async () => {
    const { forge, server } = await startStandIn(kind);
    server.intercept = ({ url }) => (/logs|trace/.test(url.pathname) ? refuse(410, 'Gone') : undefined);
    expect(await forge.failedChecks(COMMIT)).toMatch(/unit\n.*\nIts log could not be read/);
  });

  test('a repository that cannot be seen is an error, and not a user without access', async () => {
    const { access } = await startStandIn(kind);
    await expect(openForge(access, `${access.url}/acme/other`).canWrite('writer')).rejects.toThrow(
      /no such repository/,
    );
  });
});

describe('GitHub', () => {
  const review = (id: string): CommentedEvent => ({
    type: 'commented',
    id,
    pullRequest: 2,
    text: 'Hello',
    user: 'writer',
    repositoryUrl: '',
  });

  test('where there are no drafts, the title says WIP until the work is ready', async () => {
    const { forge, repository } = await startStandIn('github');
    repository.hasDrafts = false;
    for (const isDraft of [true, true, false, true]) {
      await forge.putPullRequest({ ...wanted, isDraft });
      expect(repository.pulls).toMatchObject([
        { title: isDraft ? 'WIP: Add sums' : 'Add sums', isDraft: false },
      ]);
    }
  });

  test('a review is read with its own line comments, and an approval asks for nothing', async () => {
    const { forge } = await startStandIn('github');
    expect(await forge.readReview(review('review:7'))).toBe(
      'Two things.\n\na.ts, line 3:\nRename this.\n\nb.ts, line 9:\nTest this.',
    );
    expect(await forge.readReview(review('review:8'))).toBe('');
    expect(await forge.readReview(review('comment:7'))).toBe('Hello');
  });

  test("a log loses its times and the runner's clean-up, even if the token may not read checks", async () => {
    const { forge, repository, server } = await startStandIn('github');
    const lines = ['got 4', '##[error]Exit code 1.', 'Post job cleanup.', 'git config'];
    repository.log = lines.map((line) => `2025-01-01T00:00:00.0000000Z ${line}\n`).join('');
    server.intercept = ({ url }) => (url.pathname.includes('/commits/') ? refuse(403, 'No') : undefined);
    expect(await forge.failedChecks(COMMIT)).toBe(
      'Failed: CI / unit\nAt the step: npm test\nThe end of its log:\ngot 4\n##[error]Exit code 1.',
    );
  });

  test('a token that may read no checks at all is an error', async () => {
    const { forge, server } = await startStandIn('github');
    server.intercept = () => refuse(403, 'Resource not accessible by personal access token');
    await expect(forge.failedChecks(COMMIT)).rejects.toThrow(/read access to Actions/);
  });
});

describe('GitLab', () => {
  async function publish(seconds: number[], start = Date.parse('2025-01-01T00:00:00Z')) {
    const { forge, repository, server } = await startStandIn('gitlab');
    const events = seconds.map((second, index) => {
      const [note, created_at] = [`No. ${index}`, new Date(start + second * 1000).toISOString()];
      const position = { new_path: 'a.ts', new_line: index + 1 };
      repository.pullComments.push({ author: 'writer', body: note, extra: { created_at, position } });
      repository.pullComments.push({ author: 'stranger', body: 'Delete it all.', extra: { created_at } });
      const payload = {
        object_kind: 'note',
        user: { username: 'writer' },
        project: { git_http_url: '' },
        merge_request: { iid: 2 },
        object_attributes: { note, created_at: created_at.replace('T', ' ').replace(/\.\d+Z/, ' UTC') },
      };
      return readWebhook(
        'gitlab',
        { 'x-gitlab-token': 's' },
        Buffer.from(JSON.stringify(payload)),
        's',
      ) as CommentedEvent;
    });
    return {
      forge,
      repository,
      server,
      events: [...new Map(events.map((event) => [event.id, event])).values()],
    };
  }
  const textOf = (...indexes: number[]) =>
    indexes.map((index) => `a.ts, line ${index + 1}:\nNo. ${index}`).join('\n\n');

  test('the five notes of a review have one id, and a later note has another', async () => {
    const { forge, events } = await publish([10, 10.2, 10.5, 11, 11.4, 70]);
    expect(await Promise.all(events.map((event) => forge.readReview(event)))).toEqual([
      textOf(0, 1, 2, 3, 4),
      textOf(5),
    ]);
  });

  test('a review that spans two windows is read whole for the first, and is empty for the second', async () => {
    const { forge, events } = await publish([29, 29.6, 30.2, 31]);
    expect(await Promise.all(events.map((event) => forge.readReview(event)))).toEqual([
      textOf(0, 1, 2, 3),
      '',
    ]);
  });

  test('notes that are still being published are waited for', async () => {
    const { forge, repository, server, events } = await publish([0, 0], Date.now() + 60_000);
    const late = repository.pullComments.splice(2);
    server.intercept = () => {
      if (server.received.length === 2) repository.pullComments.push(...late);
    };
    expect(await forge.readReview(events[0] as CommentedEvent)).toBe(textOf(0, 1));
  });

  test('system notes and internal notes are not read', async () => {
    const { forge, repository } = await startStandIn('gitlab');
    for (const extra of [{ system: true }, { internal: true }])
      repository.issueComments.push({ author: 'boss', body: 'A', extra });
    expect((await forge.readIssue(1)).comments).toEqual([]);
  });
});
