import { modelEnvironment, processesEnded, ROOT, runCli, ScriptedModel, TEST_KEY } from '@crewline/testing';
import { execa } from 'execa';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { runInNewContext } from 'node:vm';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { calculatorCrew, IDEA } from './calculator.ts';
import { userFolder } from './user-folder.ts';

const model = await ScriptedModel.start();
afterAll(() => model.stop());

test('run builds the calculator, with one revision, and leaves no process behind', async () => {
  const place = userFolder({ ...modelEnvironment(model), CREWLINE_MUTANT_SECONDS: '0' });
  model.play(IDEA, calculatorCrew);
  const { status, stdout, stderr } = await runCli(['run', IDEA], {
    ...place,
    input: 'no\nMake it darker\nyes\n',
  });

  expect(status, stdout + stderr).toBe(0);
  expect(stderr).toContain('What should change?');
  expect(stdout).toMatch(/version 1[^]*version 2[^]*▸ prd[^]*coder 1 +write_file calculate.js[^]*Verified: /);
  const revision = JSON.stringify(model.callsFor(IDEA, 'clarifier')[1].body);
  expect(revision).toMatch(/version 1.*Make it darker/);
  expect(model.callsFor(IDEA, 'prd')[0].opening).toContain('version 2');
  expect(model.callsFor(IDEA, 'coder')[1].opening).toContain('task 1: calculate.js');

  const out = join(place.cwd, /Result: (output\/job_\w+)/.exec(stdout)[1]);
  const read = (path) => readFileSync(join(out, path), 'utf8');
  expect(readdirSync(join(out, 'reports'))).toEqual(
    expect.arrayContaining(['01_specification.md', '02_prd.md', '03_task_plan.md', 'final_report.md']),
  );
  expect(runInNewContext(`${read('code/calculate.js')}; calculate('9-4')`)).toBe(5);
  expect(read('message_bus_log.md')).toContain('planner → coder: task');
  expect(read('reports/final_report.md')).toMatch(/FR-1 .*\| checked \|.*\n\| FR-2 .*\| checked \|/);
  const git = (...args) => execa('git', args, { cwd: join(out, 'code') }).then((result) => result.stdout);
  expect(await git('log', '--reverse', '--format=%s')).toMatch(/^Write the arithmetic\nWrite the page\n/);
  expect(await git('status', '--porcelain')).toBe('');

  await processesEnded(place.cwd);
  const search = await execa('grep', ['-rl', TEST_KEY, '.crewline', 'output'], { ...place, reject: false });
  expect([search.exitCode, search.stdout]).toEqual([1, '']);
});

test.each([
  ['no model', {}, ['run', 'x'], /^No model is configured.*OPENAI_API_KEY.*--local.*demo/],
  ['no model name', { OPENAI_API_KEY: 'k' }, ['run', 'x'], /^OPENAI_MODEL is not set/],
  ['an empty idea', undefined, ['run', ' '], /^The idea must not be empty/],
  ['a missing file', undefined, ['run', '--file', 'none.md'], /^There is no file none.md/],
  ['a bad number', { CREWLINE_CONCURRENCY: 'many' }, ['up'], /^CREWLINE_CONCURRENCY must be a whole number/],
  ['a service with no Redis', {}, ['serve', 'coder'], /^REDIS_URL is not set/],
  [
    'a Redis that is not there',
    { CREWLINE_REDIS_URL: '/nonexistent/redis.sock' },
    ['up'],
    /cannot be used.*fix REDIS_URL/,
  ],
])('%s gets one line that says how to fix it', async (_, settings, args, line) => {
  const { status, stderr } = await runCli(args, userFolder(settings ?? modelEnvironment(model)));
  expect(stderr.trim().split('\n')).toEqual([expect.stringMatching(line)]);
  expect(status).toBe(2);
});

test("--version prints the package's version", async () => {
  const { version } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  expect(await runCli(['--version'], userFolder(modelEnvironment(model)))).toMatchObject({
    status: 0,
    stdout: `${version}\n`,
  });
});

test('a taken port gets one line that says how to fix it', async () => {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  const place = userFolder({ ...modelEnvironment(model), CREWLINE_PORT: String(server.address().port) });
  const { status, stderr } = await runCli(['run', 'x'], place);
  expect(stderr).toMatch(/^Port \d+ is taken.*CREWLINE_PORT.*\n$/);
  expect(status).toBe(2);
  await processesEnded(place.cwd);
});

test('flags that npm would swallow are refused, not dropped', async () => {
  const options = { cwd: ROOT, env: userFolder(modelEnvironment(model)).env, reject: false };
  const { exitCode, stderr } = await execa('npm', ['start', 'run', 'x', '--check', 'false'], options);
  expect(stderr).toContain('npm start -- run');
  expect(exitCode).toBe(2);
});
