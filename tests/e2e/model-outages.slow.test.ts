import { addCheck, complete, HELLO, ScriptedModel, TestStack, write } from '@crewline/testing';
import { Redis } from 'ioredis';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';

const hello = [write('hello.sh', 'echo hello\n'), addCheck('greets', HELLO), complete()];
const quick = { pipeline: 'quick' };
const down = { status: 503, error: { message: 'Overloaded' } };
const spent = { status: 429, error: { message: 'You exceeded your quota', code: 'insufficient_quota' } };

async function start(config = '', env = {}) {
  const stack = await TestStack.start({ services: ['gateway', 'coder', 'tool-executor'], config, env });
  onTestFinished(() => stack.stop());
  return stack;
}
const switches = async (stack, job) =>
  (await stack.log(job)).flatMap(({ metadata, content }) =>
    metadata.event === 'model_switched' ? content : [],
  );
const modelsOf = (stack, job) => stack.model.callsFor(job.idea).map(({ agent }) => agent);

test('a fallback takes over in an outage, for later jobs too, and hands back when that is over', async () => {
  const stack = await start('agents: { coder: { fallback: spare } }');
  const script = ({ agent }) => (agent === 'coder' ? down : hello);
  const first = await stack.build(script, quick);
  expect(first.status).toBe('succeeded');
  expect(modelsOf(stack, first)).toEqual(['coder', 'coder', 'coder', 'spare']);
  expect(await switches(stack, first)).toEqual([
    expect.stringMatching(/spare takes over from coder.*Overloaded/),
  ]);

  const redis = new Redis(stack.redis.url);
  onTestFinished(() => redis.disconnect());
  const second = await stack.build(async ({ turn }) => {
    if (turn === 0) await redis.del(await redis.keys('*:outage'));
    return turn === 0 ? [write('a.txt', 'a')] : hello;
  }, quick);
  expect(modelsOf(stack, second)).toEqual(['spare', 'coder']);
  expect(await switches(stack, second)).toEqual([
    expect.stringContaining('takes over'),
    expect.stringContaining('goes back'),
  ]);
});

test("at a spent quota a fallback elsewhere takes over at once, and never gets the first model's key", async () => {
  const other = await ScriptedModel.start();
  onTestFinished(() => other.stop());
  other.play('', () => hello);
  const stack = await start(`defaults: { fallback: { model: spare, baseUrl: "${other.url}" } }`);
  const job = await stack.build(() => spent, quick);
  expect([job.status, modelsOf(stack, job)]).toEqual(['succeeded', ['coder']]);
  expect(other.calls).toMatchObject([{ agent: 'spare', authorization: undefined }]);
});

test('if both fail the job pauses with both causes, and a resume begins with the first', async () => {
  const stack = await start('defaults: { retries: 0 }', { CREWLINE_FALLBACK_MODEL: 'spare' });
  const paused = await stack.build(({ agent }) => (agent === 'coder' ? spent : down), quick);
  expect(paused.reason.message).toMatch(/spare failed too.*Overloaded.*out of credit/);
  stack.model.play(paused.idea, () => hello);
  expect((await stack.settled(await stack.client.resume(paused.id))).status).toBe('succeeded');
  expect(modelsOf(stack, paused)).toEqual(['coder', 'spare', 'coder']);
});

test('a corrected key or model takes effect on resume, and a broken edit is named', async () => {
  const stack = await start('', { OPENAI_API_KEY: '', CREWLINE_MODEL_CODER: '', CREWLINE_ENV_FILE: '' });
  const resumeWith = async (job, text) => {
    writeFileSync(join(stack.folder, '.env'), text);
    return stack.settled(await stack.client.resume(job.id));
  };
  const script = ({ agent, authorization }) => {
    if (authorization !== 'Bearer sk-right') return { status: 401, error: { message: 'Incorrect API key' } };
    return agent === 'right' ? hello : { status: 404, error: { message: 'The model does not exist' } };
  };
  const job = await stack.build(script, quick);
  expect(job.reason.code).toBe('model_not_configured');
  expect((await resumeWith(job, 'OPENAI_MODEL=wrong\nOPENAI_API_KEY=sk-wrong')).reason.code).toBe(
    'model_auth',
  );
  expect((await resumeWith(job, 'CREWLINE_CONTEXT_TOKENS=many')).reason.message).toMatch(
    /not taken: CREWLINE_CONTEXT_TOKENS/,
  );
  expect((await resumeWith(job, 'OPENAI_MODEL=wrong\nOPENAI_API_KEY=sk-right')).reason.code).toBe(
    'model_not_found',
  );
  expect((await resumeWith(job, 'OPENAI_MODEL=right\nOPENAI_API_KEY=sk-right')).status).toBe('succeeded');
});

test('a dollar budget with no price pauses, and goes on once a price is given', async () => {
  const stack = await start();
  const script = ({ turn }) => (turn === 0 ? [write('a.txt', 'a')] : hello);
  const request = { ...quick, budget: { usd: 1 } };
  const first = await stack.build(script, request);
  expect(first).toMatchObject({ reason: { code: 'price_unknown' }, usage: { requests: 1 } });
  expect(await stack.build(script, request)).toMatchObject({
    reason: { code: 'price_unknown' },
    usage: { requests: 0 },
  });
  writeFileSync(stack.env.CREWLINE_CONFIG, /`(prices.*)`/.exec(first.reason.message)[1]);
  const job = await stack.settled(await stack.client.resume(first.id));
  expect([job.status, job.usage.costUsd > 0]).toEqual(['succeeded', true]);
});

test('the cost that an endpoint reports holds a dollar budget', async () => {
  const call = { id: 'c', function: { name: 'list_directory', arguments: '{}' } };
  const usage = { prompt_tokens: 9, completion_tokens: 1, cost: 0.33 };
  const body = JSON.stringify({
    choices: [{ message: { tool_calls: [call] }, finish_reason: 'tool_calls' }],
    usage,
  });
  const server = createServer((request, response) => request.resume().on('end', () => response.end(body)));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const stack = await start('', { OPENAI_BASE_URL: `http://127.0.0.1:${server.address().port}/v1` });
  expect(await stack.build(() => '', { ...quick, budget: { usd: 0.5 } })).toMatchObject({
    reason: { code: 'budget_exhausted' },
    usage: { requests: 2, costUsd: 0.66 },
  });
});
