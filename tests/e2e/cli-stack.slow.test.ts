import {
  complete,
  crew,
  latch,
  modelEnvironment,
  processesEnded,
  ROOT,
  runCli,
  ScriptedModel,
  signIn,
  startCli,
  TEST_KEY,
  until,
  write,
} from '@crewline/testing';
import { execa } from 'execa';
import { spawn } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, realpathSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { userFolder } from './user-folder.ts';

const model = await ScriptedModel.start();
afterAll(() => model.stop());

async function up(place, ...args) {
  const stack = startCli(['up', ...args], place);
  onTestFinished(() => stack.stop());
  return { stack, ...(await signIn(stack)) };
}

test('Ctrl-C pauses the job and stops the stack, and resume finishes it with nothing paid twice', async () => {
  const place = userFolder(modelEnvironment(model));
  const [reached, released] = [latch(), latch()];
  model.play(
    'interrupted idea',
    crew({
      coder: async () => (reached.open(), await released, [write('hello.sh', 'echo hello'), complete()]),
    }),
  );
  const running = startCli(['run', 'interrupted idea', '--yes', '--out', 'my result'], place);
  await Promise.all([reached, running.printed(/The tester changed nothing/)]);

  expect(await running.stop('SIGINT')).toBe(3);
  await processesEnded(place.cwd);
  const [, id] = /crewline resume (job_\w+) --out 'my result'/.exec(running.stdout);

  released.open();
  const resumed = await runCli(['resume', id, '--out', 'my result', '--json'], place);
  expect(resumed.status, resumed.stderr).toBe(0);
  expect(JSON.parse(resumed.stdout)).toMatchObject({
    id,
    status: 'succeeded',
    verification: { status: 'passed' },
  });
  expect(existsSync(join(place.cwd, 'my result/code/hello.sh'))).toBe(true);
  const agents = model.callsFor('interrupted idea').map(({ agent }) => agent);
  expect(agents.toSorted()).toEqual(['clarifier', 'coder', 'coder', 'planner', 'planner', 'prd', 'tester']);
});

test('a job waits for approval through a kill of the whole stack, a dead service is started again, and a coder can join and leave', async () => {
  const place = userFolder(modelEnvironment(model));
  model.play('patient idea', crew());
  const first = await up(place);
  const id = (await runCli(['submit', 'patient idea'], place)).stdout.trim();
  const { input } = await first.client.job(id, { wait: 60 });
  expect(input).toMatchObject({ type: 'approval', document: expect.stringContaining('It greets.') });
  expect(statSync(realpathSync(join(place.cwd, '.crewline/sockets'))).mode & 0o077).toBe(0);

  await first.stack.stop('SIGKILL');
  await processesEnded(place.cwd);
  const { client, stack } = await up(place, '--coders', '2');
  expect(await client.job(id)).toMatchObject({ status: 'input_required', input });

  // A killed worker stays listed until its heartbeat is overdue.
  await until(async () => (await client.workers()).items.every(({ pid }) => existsSync(`/proc/${pid}`)));
  const pidOf = async (name) =>
    (await client.workers()).items.filter(({ service }) => service === name).map(({ pid }) => pid);
  expect(await pidOf('coder')).toHaveLength(2);
  const [executor] = await pidOf('tool-executor');
  expect(readFileSync(`/proc/${executor}/environ`, 'utf8')).not.toContain(TEST_KEY);
  process.kill((await pidOf('prd'))[0], 'SIGKILL');
  await stack.printed(/Starting prd again/);

  const options = { ...place, stdio: 'ignore' };
  const npm = spawn('npm', ['--prefix', ROOT, 'start', '--', 'serve', 'coder'], options);
  onTestFinished(() => void npm.kill());
  await until(async () => (await pidOf('coder')).length === 3);
  npm.kill('SIGTERM');
  await until(async () => (await pidOf('coder')).length === 2);

  const otherModel = { ...place, env: { ...place.env, OPENAI_MODEL: 'other' } };
  const approved = await runCli(['approve', id, '--follow'], otherModel);
  expect(approved.stderr).toContain('Restart it to use your OPENAI_MODEL.');
  expect(approved.status, approved.stdout + approved.stderr).toBe(0);
  expect(model.callsFor('patient idea', 'clarifier')).toHaveLength(1);
  expect((await runCli(['up'], place)).stderr).toMatch(/^A stack is already running on .*\n$/);
  expect(await stack.stop('SIGTERM')).toBe(0);
  await processesEnded(place.cwd);
});

test('the demo builds a calculator with no model, and says that its replies are scripted', async () => {
  const place = userFolder({});
  const { status, stdout } = await runCli(['demo', '--out', 'out'], place);
  expect(status, stdout).toBe(0);
  expect(stdout).toMatch(/replies are scripted[^]*The tester caught: .*0÷0[^]*4 of 4 requirements checked/);
  expect((await execa('node', ['--test'], { cwd: join(place.cwd, 'out/code') })).stdout).toMatch(/pass 20/);
  expect(existsSync(join(place.cwd, '.crewline'))).toBe(false);
});

test('delete needs no model, and returns once the files are gone', async () => {
  const place = userFolder(modelEnvironment(model));
  model.play('To be deleted', crew());
  const { id } = JSON.parse((await runCli(['run', '--yes', '--json', 'To be deleted'], place)).stdout);

  writeFileSync(join(place.cwd, '.env'), 'CREWLINE_PORT=0');
  expect(await runCli(['delete', id], place)).toMatchObject({ status: 0, stderr: `Removed ${id}.\n` });
  expect(readdirSync(join(place.cwd, '.crewline/jobs'))).toEqual([]);
});
