import { complete, crew, run, TestStack, write } from '@crewline/testing';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';

const stack = await TestStack.start({ env: { CREWLINE_SANDBOX: 'none' } });
afterAll(() => stack.stop());

const hello = write('hello.sh', 'echo hello');
const reply = async (job, type) =>
  stack.settled(await stack.client.reply(job.id, { inputId: job.input.id, type }));
const commands = (job) => job.input.calls.map((call) => call.arguments.command);

async function restartExecutor(env) {
  await stack.kill('tool-executor', 'SIGINT');
  await stack.serve('tool-executor', env);
}

test('with no sandbox each command and check waits for a person, and a denial goes back to the model', async () => {
  expect(stack.processes.find(({ service }) => service === 'tool-executor').started.stdout).toContain(
    'CREWLINE_SANDBOX is none',
  );
  let job = await stack.build(
    crew({
      coder: [
        [hello, run('touch denied')],
        [run('touch one'), run('touch two'), complete()],
      ],
    }),
  );
  expect(commands(job)).toEqual(['touch denied']);
  job = await reply(job, 'deny');
  expect(stack.model.callsFor(job.idea, 'coder')[1].news).toContain('Not run: the user denied it.');
  expect(commands(job)).toEqual(['touch one', 'touch two']);
  job = await reply(job, 'approve');
  expect(commands(job)).toEqual(['test "$(sh hello.sh)" = hello']);
  job = await reply(await reply(job, 'approve'), 'deny');

  expect(job).toMatchObject({
    status: 'succeeded',
    verification: { status: 'none', checks: [{ status: 'not_checked' }] },
  });
  const paths = await stack.paths(job);
  expect(['hello.sh', 'one', 'two', 'denied'].map((name) => paths.includes(`code/${name}`))).toEqual([
    true,
    true,
    true,
    false,
  ]);
});

test('--yes confirms nothing: it shows the call and exits 3', async () => {
  stack.model.play('unattended', crew({ coder: [[run('echo hi\nrm -rf x')]] }));
  const { status, stdout } = await stack.cli(['run', 'unattended', '--yes']);
  expect(stdout).toMatch(/run_command \{"command":"echo hi\\nrm -rf x"\}[^]*crewline approve job_/);
  expect(status).toBe(3);
});

test("the operator's policy waives confirmation, or forbids a tool", async () => {
  const config = join(stack.folder, 'waived.yaml');
  writeFileSync(config, 'policy: { confirm: never, tools: { create_directory: deny } }');
  await restartExecutor({ CREWLINE_CONFIG: config });
  const job = await stack.build(
    crew({ coder: [[hello, run('true'), ['create_directory', { directory_path: 'a' }]]] }),
  );
  expect(job.verification.status).toBe('passed');
  expect(stack.model.callsFor(job.idea, 'coder')[1].news).toContain(
    "the operator's policy forbids create_directory",
  );
});

test('with a sandbox that does not work the job pauses, and no command runs bare', async () => {
  await restartExecutor({ CREWLINE_SANDBOX: 'bubblewrap', TMPDIR: join(stack.folder, 'absent') });
  const paused = await stack.build(crew({ coder: [[hello, run('echo ran >> ledger'), complete()]] }));
  expect(paused).toMatchObject({ status: 'paused', reason: { code: 'sandbox_unavailable' } });

  await restartExecutor({ CREWLINE_SANDBOX: 'auto' });
  const job = await stack.settled(await stack.client.resume(paused.id));
  expect([job.status, await stack.text(job, 'code/ledger')]).toEqual(['succeeded', 'ran\n']);
});
