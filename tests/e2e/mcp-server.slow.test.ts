import {
  cleanEnvironment,
  complete,
  crew,
  modelEnvironment,
  processesEnded,
  ROOT,
  runCli,
  temporaryFolder,
  TestStack,
  until,
  write,
} from '@crewline/testing';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, onTestFinished, test } from 'vitest';

const stack = await TestStack.start({ config: 'policy: { tools: { create_directory: ask } }' });
const editor = await openEditor(stack.folder, {
  CREWLINE_URL: stack.url,
  CREWLINE_DATA_DIR: stack.dataFolder,
});
afterAll(async () => {
  await editor.client.close();
  await stack.stop();
});

async function openEditor(cwd, settings) {
  const client = new Client({ name: 'editor', version: '1' });
  const errors = [];
  // Anything on standard output that is not the protocol ends up here.
  client.onerror = (error) => errors.push(error);
  const env = { ...cleanEnvironment(), ...settings };
  const args = [join(ROOT, 'bin/crewline.js'), 'mcp'];
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args, cwd, env, stderr: 'ignore' }),
  );
  async function call(name, input = {}) {
    const { content, isError } = await client.callTool({ name, arguments: input });
    expect(errors).toEqual([]);
    return `${isError ? 'ERROR ' : ''}${content[0].text}`;
  }
  async function post(idea, script, input = {}) {
    stack.model.play(idea, script);
    return { job_id: /job_\w+/.exec(await call('post_job', { idea, ...input }))[0] };
  }
  async function settled(job) {
    let text = '';
    await until(async () => !(text += await call('wait_for_job', job)).endsWith('Next: wait_for_job.'));
    return { text, input_id: /input_\d+/.exec(text)?.[0] };
  }
  return { client, call, post, settled };
}

test("an editor's agent posts a job, replies, follows it and fetches the result", async () => {
  const { call, post, settled } = editor;
  const questions = [{ question: 'Which language?', default: 'English' }];
  const job = await post(
    'A greeter for an editor',
    crew({
      clarifier: ({ turn, news }) =>
        turn === 0 ? [['ask_user', { questions }]] : [complete(`# Greeter\n${news}`)],
      coder: [[write('hello.sh', 'echo hello\n'), write('long.txt', `${'a'.repeat(20_000)}end`), complete()]],
    }),
  );
  const asked = await settled(job);
  expect(asked.text).toContain('Which language? [English]');
  const reply = ({ input_id }, input) => call('reply_to_job', { ...job, input_id, ...input });
  await reply(asked, { type: 'answer', answers: ['Welsh'] });

  const first = await settled(job);
  expect(first.text).toMatch(/# Greeter[^]*Welsh/);
  expect(await reply(asked, { type: 'approve' })).toMatch(/^ERROR The job does not wait for that input/);
  expect(await reply(first, { type: 'revise' })).toMatch(/^ERROR [^]*feedback/);
  await call('steer_job', { ...job, text: 'Use tabs' });
  await reply(first, { type: 'revise', feedback: 'Make it cheerful' });
  const second = await settled(job);
  expect(second.text).toMatch(/# Greeter[^]*Make it cheerful/);
  await reply(second, { type: 'approve' });

  const { text } = await settled(job);
  expect(text).toMatch(/▸ planner[^]*Verified: 1 check passed/);
  expect(text).not.toContain('▸ clarifier');
  expect(await call('wait_for_job', job)).toMatch(/^Nothing new/);
  expect(stack.model.calls.find(({ agent }) => agent === 'coder').opening).toContain('Use tabs');

  expect(await call('list_jobs', { status: 'succeeded' })).toContain(job.job_id);
  expect(await call('list_result_files', { ...job, prefix: 'code/h' })).toBe('code/hello.sh (11 bytes)');
  const read = (path, offset) => call('read_result_file', { ...job, path, offset });
  expect(await read('code/long.txt')).toMatch(/a\n\[The file goes on: offset 20000\]$/);
  expect(await read('code/long.txt', 20_000)).toBe('end');
  expect(await read('code/none')).toMatch(/^ERROR The result has no file/);
  expect(await call('save_result', { ...job, folder: 'my result' })).toContain('my result');
  expect(readFileSync(join(stack.folder, 'my result/code/hello.sh'), 'utf8')).toBe('echo hello\n');
});

test('calls are allowed only by a tool that is marked destructive and shows them', async () => {
  const { client, call, post, settled } = editor;
  const tool = (await client.listTools()).tools.find(({ name }) => name === 'allow_calls');
  expect(tool.annotations).toEqual({ readOnlyHint: false, destructiveHint: true });
  expect(tool.description).toMatch(/^Destructive/);
  expect(tool.inputSchema.properties.calls.description).toMatch(/exactly/);

  const script = crew({
    coder: [
      [['create_directory', { directory_path: 'docs' }], write('hello.sh', 'echo hello\n'), complete()],
    ],
  });
  const job = await post('A greeter with a folder', script, { approval: 'auto' });
  const { text, input_id } = await settled(job);
  const calls = JSON.parse(/^\[\{.*/m.exec(text)[0]);
  expect(await call('reply_to_job', { ...job, input_id, type: 'approve' })).toMatch(/^ERROR Only the user/);
  const harmless = [{ name: 'create_directory', arguments: { directory_path: 'other' } }];
  expect(await call('allow_calls', { ...job, input_id, calls: harmless })).toMatch(/^ERROR These are not/);
  expect((await stack.client.job(job.job_id)).input.id).toBe(input_id);
  await call('allow_calls', { ...job, input_id, calls });
  expect((await settled(job)).text).toContain('Verified:');
});

test('a paused job is resumed, a wait ends while it runs, and it is cancelled', async () => {
  const { call, post, settled } = editor;
  const script = crew({ prd: ({ closed }) => closed.then(() => 'Too late.') });
  const job = await post('A greeter on a budget', script, { approval: 'auto', budget_tokens: 1 });
  expect((await settled(job)).text).toMatch(/budget_exhausted[^]*resume_job/);
  await call('resume_job', { ...job, budget_tokens: 100_000 });
  expect(await call('wait_for_job', { ...job, seconds: 0.1 })).toMatch(/Next: wait_for_job\.$/);
  await call('cancel_job', job);
  expect((await settled(job)).text).toContain('Cancelled.');
});

test('bad input is a failed call that says why', async () => {
  const { call } = editor;
  expect(await call('post_job', { idea: ' ' })).toBe('ERROR The idea must not be empty.');
  expect(await call('post_job', { idea: 'A clock', chek: 'true' })).toMatch(/^ERROR [^]*chek/);
  expect(await call('wait_for_job', { job_id: 'job_none' })).toMatch(/^ERROR .*job/);
});

test('with no model a call says so; once .env is fixed, the next starts a stack of its own', async () => {
  const cwd = temporaryFolder();
  const { client, call } = await openEditor(cwd, { CREWLINE_ENV_FILE: '', CREWLINE_PORT: '0' });
  onTestFinished(() => rmSync(cwd, { recursive: true, force: true }));
  expect(await call('list_jobs')).toMatch(/^ERROR .*OPENAI_/s);
  const lines = Object.entries(modelEnvironment(stack.model)).map(([name, value]) => `${name}=${value}\n`);
  writeFileSync(join(cwd, '.env'), lines.join(''));
  expect(await call('list_jobs')).toBe('No jobs.');
  await client.close();
  await processesEnded(cwd);
});

test('it ends, having printed nothing, when its input ends', async () => {
  expect(await runCli(['mcp'], { env: cleanEnvironment() })).toEqual({ status: 0, stdout: '', stderr: '' });
});
