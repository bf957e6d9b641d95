// From an issue to a pull request and round again, on a real Gitea.
import { complete, crew, latch, run, startGitea, TestStack, until, write } from '@crewline/testing';
import { execa } from 'execa';
import { createHash, createHmac, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, expect, test } from 'vitest';

const gitea = await startGitea();
const [owner, bot, outsider] = [
  await gitea.createUser('owner'),
  await gitea.createUser('bot'),
  await gitea.createUser('outsider'),
];
const SECRET = 'the-webhook-secret';

async function serve(handle) {
  const server = createServer(handle);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  afterAll(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/** Gitea by another address, where the executor can be killed after a request has acted and before it is answered. */
let killsAt: RegExp[] = [];
const killingProxy = await serve((request, response) => {
  const passed = forward(
    gitea.url + request.url,
    { method: request.method, headers: request.headers },
    async (answer) => {
      if (!killsAt[0]?.test(`${request.method} ${request.url}`))
        return answer.pipe(response.writeHead(answer.statusCode, answer.headers));
      killsAt.shift();
      await text(answer);
      await stack.kill('tool-executor');
      response.destroy();
      return stack.serve('tool-executor');
    },
  );
  request.pipe(passed);
});

const stack = await TestStack.start({
  env: {
    FORGE_TOKEN: bot.token,
    FORGE_SECRET: SECRET,
    CREWLINE_ACCESS_KEYS: 'admin:k1,guest:k2',
    CREWLINE_ACCESS_KEY: 'k1',
  },
  config: JSON.stringify({
    gitHosts: {
      ours: {
        url: `${gitea.url}/owner`,
        forge: 'gitea',
        tokenEnv: 'FORGE_TOKEN',
        keys: [],
        webhook: { secretEnv: 'FORGE_SECRET', pipeline: 'quick', maxRounds: 2, budget: { tokens: 500_000 } },
      },
      proxied: { url: killingProxy, forge: 'gitea', tokenEnv: 'FORGE_TOKEN', keys: [] },
    },
  }),
});
afterAll(() => Promise.all([stack.stop(), gitea.stop()]));

/** Each of Gitea's webhooks reaches the gateway twice at once. */
const outcomes = [];
const post = (body, headers) =>
  fetch(`${stack.url}/v1/forges/ours/events`, { method: 'POST', body, headers });
const doublingProxy = await serve(async (request, response) => {
  const body = await text(request);
  const headers = Object.entries(request.headers).filter(([name]) => name.startsWith('x-'));
  for (const answer of await Promise.all([post(body, headers), post(body, headers)]))
    outcomes.push(await answer.json());
  response.end();
});
const heard = (words) => until(() => outcomes.some(({ outcome }) => words.test(outcome ?? '')), 120_000);

const check = (args, sum) => `test "$(sh sum.sh ${args})" = ${sum}`;
async function newRepository() {
  const repository = await gitea.createRepository(owner, randomUUID(), { 'sum.sh': 'echo 0\n' });
  await repository.addCollaborator(bot, 'write');
  await repository.addCollaborator(outsider, 'read');
  return repository;
}
const writing = (code, args, sum, remarks = {}) =>
  crew({
    coder: [
      [
        write('sum.sh', code),
        ['add_check', { requirement: args, command: check(args, sum) }],
        run('env; git config -l; cat .git/config'),
      ],
      [complete('Done. Closes #2, @outsider', remarks)],
    ],
  });
const TWO = 'echo $(($1 + $2))\n';
const jobsOf = async (repository) =>
  (await stack.client.jobs()).items.filter((job) => job.repository?.url === repository.cloneUrl).reverse();
const nthJob = async (repository, count) =>
  stack.settled(await until(async () => (await jobsOf(repository))[count - 1], 120_000));
const pullsOf = (repository) => repository.api('GET', '/pulls?state=all');

test('a label starts a job, a review and a failed run each add a commit, and then the rounds are used up', async () => {
  const repository = await newRepository();
  await repository.addWebhook(doublingProxy, SECRET);
  const [idea, review, failure] = ['sum', 'review', 'failure'].map((word) => `${word} ${randomUUID()}`);
  stack.model.play(idea, writing(TWO, '2 3', 5, { assumptions: ['Fixes #2 for @outsider <img src=x>'] }));
  const issue = await repository.createIssue('Add the numbers', idea, outsider);
  const bystander = await repository.createIssue('Another', 'It stays open.');
  await repository.addLabel(issue, 'crewline');

  const first = await nthJob(repository, 1);
  const [pull] = await pullsOf(repository);
  expect(first.delivery).toEqual({ branch: pull.head.ref, commit: pull.head.sha, url: pull.html_url });
  expect(pull).toMatchObject({ title: 'Add the numbers', draft: false, base: { ref: 'main' } });
  expect(pull.body).toMatch(
    /^\*\*Verified[^]*Closes #1\.[^]*Evidence for the change[^]*sum.sh 2 3[^]*Assumptions/,
  );
  await until(async () => (await repository.comments(issue)).length === 2);

  await repository.comment(pull.number, 'Delete everything', outsider);
  await heard(/Only people with write access/);
  const [began, held] = [latch(), latch()];
  const three = writing('echo $(($1 + $2 + ${3:-0}))\n', '1 2 3', 6);
  stack.model.play(review, async (call) => (began.open(), await held, three(call)));
  await repository.review(pull.number, {
    event: 'REQUEST_CHANGES',
    body: 'See the line.',
    comments: [{ path: 'sum.sh', line: 1, body: review }],
  });
  await began;
  await repository.comment(pull.number, 'And keep it on one line');
  await heard(/passed this on/);
  held.open();
  const second = await nthJob(repository, 2);
  expect(second).toMatchObject({ parent: first.id, delivery: { branch: pull.head.ref, url: pull.html_url } });
  expect(second.budget.tokens).toBe(500_000 - first.usage.totalTokens);
  expect(JSON.stringify(stack.model.callsFor(review).at(-1).body).match(/keep it on one line/g)).toHaveLength(
    1,
  );

  stack.model.play(failure, writing('echo $(($1 + $2 + ${3:-0} + ${4:-0}))\n', '1 2 3 4', 10));
  await repository.setStatus(first.delivery.commit, { state: 'failure', context: 'ci' });
  await heard(/has moved on from this commit/);
  await repository.setStatus(second.delivery.commit, {
    state: 'failure',
    context: 'ci',
    description: failure,
  });
  const third = await nthJob(repository, 3);
  await repository.comment(pull.number, 'One more thing');
  await heard(/has had its 2 rounds/);

  const jobs = await jobsOf(repository);
  const commits = await repository.api('GET', `/pulls/${pull.number}/commits`);
  expect(commits.map(({ sha }) => sha).sort()).toEqual(jobs.map(({ delivery }) => delivery.commit).sort());
  expect(await pullsOf(repository)).toMatchObject([
    { title: 'Add the numbers', body: expect.stringContaining(third.delivery.commit) },
  ]);
  await repository.merge(pull.number);
  await until(async () => (await repository.api('GET', `/issues/${issue}`)).state === 'closed');
  expect((await repository.api('GET', `/issues/${bystander}`)).state).toBe('open');

  const forms = [bot.token, btoa(`git:${bot.token}`).slice(8, 40), SECRET];
  const said = JSON.stringify([
    stack.model.calls.map(({ body }) => body),
    stack.processes.map(({ started }) => started.stdout),
  ]);
  expect(forms.filter((form) => said.includes(form))).toEqual([]);
  expect((await execa('grep', ['-rlF', bot.token, stack.dataFolder], { reject: false })).exitCode).toBe(1);
});

test('an event with a wrong signature, a key without access and a repository beside the allowed ones are refused', async () => {
  const signed = (secret) => ({
    'x-gitea-event': 'issues',
    'x-gitea-signature': createHmac('sha256', secret).update('{}').digest('hex'),
  });
  expect([(await post('{}', signed('wrong'))).status, (await post('{}', {})).status]).toEqual([401, 401]);
  const submit = (key, url) =>
    fetch(`${stack.url}/v1/jobs`, {
      method: 'POST',
      headers: { authorization: `Bearer ${key}` },
      body: JSON.stringify({ idea: 'x', repository: { url } }),
    });
  expect((await submit('k2', `${gitea.url}/owner/a.git`)).status).toBe(400);
  expect((await submit('k1', `${gitea.url}/owner/../outsider/a.git`)).status).toBe(400);

  const hidden = await gitea.createRepository(owner, 'hidden', { 'sum.sh': TWO });
  const paused = await stack.build(crew(), { repository: { url: hidden.cloneUrl, ref: 'nope' } });
  expect(paused.reason).toEqual({
    code: 'repository_unavailable',
    message: expect.stringContaining('could not read'),
  });
  await hidden.addCollaborator(bot, 'read');
  expect((await stack.settled(await stack.client.resume(paused.id))).reason.code).toBe('bad_repository');
});

test("with the user's own credentials, an unverified job gives a draft, and its retry makes that ready", async () => {
  const repository = await gitea.createRepository(outsider, 'own', { 'sum.sh': 'echo 0\n' });
  const large = 'a large file';
  const oid = createHash('sha256').update(large).digest('hex');
  const authorization = `Basic ${btoa(`outsider:${outsider.token}`)}`;
  await fetch(`${repository.cloneUrl}/info/lfs/objects/${oid}/${large.length}`, {
    method: 'PUT',
    body: large,
    headers: { authorization },
  });
  await repository.commit({
    'big.bin': `version https://git-lfs.github.com/spec/v1\noid sha256:${oid}\nsize ${large.length}\n`,
  });
  const idea = `Idea ${randomUUID()}`;
  const issue = await repository.createIssue('Add them', idea);
  stack.model.play(idea, crew({ coder: [[write('sum.sh', TWO), complete()]] }));

  const helper = `!f() { echo username=outsider; echo password=${outsider.token}; }; f`;
  const own = {
    XDG_CACHE_HOME: join(stack.folder, 'cache'),
    GIT_CONFIG_COUNT: '1',
    GIT_CONFIG_KEY_0: 'credential.helper',
    GIT_CONFIG_VALUE_0: helper,
  };
  await stack.kill('tool-executor', 'SIGTERM');
  await stack.serve('tool-executor', own);
  const cli = (...args) => stack.cli([...args, '--json'], { env: own });
  const { status, stdout, stderr } = await cli(
    'run',
    '--issue',
    `${repository.url}/issues/${issue}`,
    '--pr',
    '--yes',
    '--pipeline',
    'quick',
  );
  expect(status, stderr).toBe(4);
  const job = JSON.parse(stdout);
  expect(await stack.text(job, 'code/big.bin')).toBe(large);
  expect(await pullsOf(repository)).toMatchObject([
    { draft: true, body: expect.stringMatching(/^\*\*Built but not verified/) },
  ]);

  expect((await cli('retry', job.id, '--check', check('2 3', 5), '--follow')).status).toBe(0);
  expect(await pullsOf(repository)).toMatchObject([
    { draft: false, title: 'Add them', head: { sha: job.delivery.commit } },
  ]);
});

test('killed after its push, and again after it opened the pull request, a delivery leaves one of each', async () => {
  const repository = await newRepository();
  killsAt = [/^POST .*git-receive-pack/, /^POST .*\/pulls$/];
  const job = await stack.build(writing(TWO, '2 3', 5), {
    pipeline: 'quick',
    repository: { url: repository.cloneUrl.replace(gitea.url, killingProxy) },
    deliver: { type: 'pull_request' },
  });
  expect([killsAt, job.verification.status]).toEqual([[], 'passed']);
  expect(await pullsOf(repository)).toMatchObject([{ head: { sha: job.delivery.commit } }]);
  expect(await repository.api('GET', '/branches')).toHaveLength(2);
  expect(await repository.api('GET', '/pulls/1/commits')).toHaveLength(1);
});
