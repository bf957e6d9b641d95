import { assign, complete, crew, run, runCli, TEST_KEY, TestStack, until, write } from '@crewline/testing';
import { Redis } from 'ioredis';
import { afterAll, describe, expect, test } from 'vitest';
import { stepsEnded } from './steps-ended.ts';

const stack = await TestStack.start({
  env: { PRD_KEY: 'sk-for-the-prd-agent' },
  config: `
defaults: { retries: 1 }
agents:
  prd: { apiKeyEnv: PRD_KEY, temperature: 0.2, maxOutputTokens: 900 }
prices:
  planner: { input: 2, output: 10 }
  coder: { input: 1, output: 4 }
`,
});
const redis = new Redis(stack.redis.url);
afterAll(async () => {
  redis.disconnect();
  await stack.stop();
});

const hello = [write('hello.sh', 'echo hello'), complete()];
const refusal = (status, error, headers?) => ({ status, error, headers });

describe.concurrent('a job pauses, and resumes with nothing paid twice', () => {
  test.each([
    [
      'model_auth',
      refusal(401, { message: `Incorrect API key provided: ${TEST_KEY}`, code: 'invalid_api_key' }),
    ],
    [
      'model_not_found',
      refusal(404, { message: 'The model `coder` does not exist', code: 'model_not_found' }),
    ],
    ['model_quota', refusal(429, { message: 'You exceeded your quota', code: 'insufficient_quota' })],
    ['model_unavailable', refusal(503, { message: 'Overloaded' })],
  ])('on %s', async (code, failure) => {
    let isFixed = false;
    const paused = await stack.build(crew({ coder: () => (isFixed ? hello : failure) }));
    expect(paused).toMatchObject({ status: 'paused', reason: { code } });
    // The tester may have had its turn before the pause.
    expect(paused.usage.requests - (paused.usageByAgent.tester?.requests ?? 0)).toBe(3);
    isFixed = true;
    const job = await stack.settled(await stack.client.resume(paused.id));
    expect(job).toMatchObject({ status: 'succeeded', usage: { requests: 6 } });
    expect(
      JSON.stringify([paused, await stack.log(job), stack.processes.map(({ started }) => started.stdout)]),
    ).not.toContain(TEST_KEY);
  });

  test('at its budget of tokens, having overshot by at most the calls in flight', async () => {
    const planner = [
      [1, 2, 3].map((number) =>
        assign(number, { depends_on: [], requirements: ['FR-1'], check: `grep x ${number}-0` }),
      ),
    ];
    const coder = ({ task, turn }) => (turn < 4 ? [write(`${task}-${turn}`, 'x')] : [complete()]);
    const posted = await stack.build(crew({ planner, coder }), { budget: { tokens: 6_000 } });
    expect(posted).toMatchObject({ status: 'paused', reason: { code: 'budget_exhausted' } });
    await stepsEnded(redis, posted);
    const paused = await stack.client.job(posted.id);
    expect(paused.usage.requests).toBe(stack.model.callsFor(paused.idea).length);
    const largest = Math.max(...stack.model.callsFor(paused.idea).map(({ tokens }) => tokens)) + 50;
    // Three coders and the tester.
    expect(paused.usage.totalTokens).toBeLessThan(6_000 + 4 * largest);

    const job = await stack.settled(await stack.client.resume(paused.id, { tokens: 100_000 }));
    expect(job.status).toBe('succeeded');
    expect(stack.model.callsFor(job.idea, 'coder')).toHaveLength(15);
  });

  test('at its budget of dollars', async () => {
    const coder = ({ turn }) => [write(`${turn}.txt`, 'x')];
    const job = await stack.build(coder, { pipeline: 'quick', budget: { usd: 0.001 } });
    expect(job).toMatchObject({ reason: { code: 'budget_exhausted' }, usage: { requests: 1 } });
  });
});

describe.concurrent('spend', () => {
  test('is counted for each call, agent, task and job, and each agent has its own settings', async () => {
    const job = await stack.build(crew());
    const calls = (await stack.log(job)).filter(({ metadata }) => metadata.event === 'model_called');
    expect(calls.map(({ sender, metadata }) => `${sender} ${metadata.usage.inputTokens}`).toSorted()).toEqual(
      stack.model
        .callsFor(job.idea)
        .map(({ agent, tokens }) => `${agent} ${tokens}`)
        .toSorted(),
    );
    const { coder, planner, prd } = job.usageByAgent;
    expect(coder.costUsd).toBeCloseTo((coder.inputTokens + 4 * coder.outputTokens) / 1e6, 9);
    expect([job.tasks[0].usage, prd.costUsd]).toEqual([coder, null]);
    expect(job.usage.costUsd).toBeCloseTo(coder.costUsd + planner.costUsd, 9);
    expect(await stack.text(job, 'reports/final_report.md')).toMatch(/\| coder \| 1 \|.* \$0\.001\d \|/);

    const [own] = stack.model.callsFor(job.idea, 'prd');
    expect(own).toMatchObject({
      authorization: 'Bearer sk-for-the-prd-agent',
      body: { temperature: 0.2, max_tokens: 900 },
    });
    expect(stack.model.callsFor(job.idea, 'coder')[0].body).not.toHaveProperty('temperature');
  });
});

test('empty replies are corrected three times, then fail the job by name', async () => {
  const job = await stack.build(crew({ prd: () => '' }));
  expect(job).toMatchObject({ status: 'failed', reason: { code: 'no_output' } });
  expect(stack.model.callsFor(job.idea, 'prd')).toHaveLength(4);
});

test('what an endpoint refuses is learned once for the fleet', async () => {
  const error = {
    message: "Unsupported value: 'temperature'",
    param: 'temperature',
    code: 'unsupported_value',
  };
  const strict = crew({
    prd: ({ body }) => ('temperature' in body ? refusal(400, error) : '- FR-1: It greets.'),
  });
  const first = await stack.build(strict);
  await stack.kill('prd', 'SIGINT');
  await stack.serve('prd');
  const second = await stack.build(strict);
  expect([first, second].map((job) => [job.status, stack.model.callsFor(job.idea, 'prd').length])).toEqual([
    ['succeeded', 2],
    ['succeeded', 1],
  ]);
});

test('a 429 cools every run down for as long as it says, shows why, and uses up no attempt', async () => {
  const refusedAt = [];
  let hasShownWhy = false;
  const clarifier = () =>
    (refusedAt.length < 3 || !hasShownWhy) && refusedAt.push(Date.now())
      ? refusal(429, { message: 'Slow down' }, { 'retry-after': '1' })
      : 'Specification';
  const first = await stack.post(crew({ clarifier }), { approval: 'required' });
  await until(async () => (await stack.client.job(first.id)).reason?.code === 'rate_limited');
  hasShownWhy = true;
  const second = await stack.build(crew(), { approval: 'required' });

  expect((await stack.settled(first)).status).toBe('input_required');
  expect(stack.model.callsFor(second.idea)[0].at).toBeGreaterThanOrEqual(refusedAt[0] + 1_000);
});

test('on a plan that refuses requests over 8,000 tokens, a long run masks, then summarises, and finishes', async () => {
  const tooLarge = (size) =>
    refusal(413, {
      message: `Request too large on tokens per request: Limit 8000, Requested ${size}`,
      type: 'tokens',
      code: 'rate_limit_exceeded',
    });
  const within = (script) => (call) => {
    const size = call.tokens + (call.body.max_tokens ?? 0);
    return size > 8_000 ? tooLarge(size) : script(call);
  };
  let turn = 0;
  const busy = () =>
    Array.from({ length: 6 }, (_, index) => write(`notes/${turn}-${index}.txt`, `note ${turn} `.repeat(110)));
  const coder = within(() =>
    ++turn < 14 ? busy() : turn === 14 ? [run('seq 9000'), write('big.txt', 'word '.repeat(6_000))] : hello,
  );
  stack.model.play(
    'Agent: write_file',
    within(() => 'I wrote some notes.'),
  );
  const job = await stack.build(crew({ coder }));

  expect(job.status).toBe('succeeded');
  const compactions = (await stack.log(job)).filter(({ metadata }) => metadata.event === 'compacted');
  expect(compactions.map(({ content }) => /masked|summarised/.exec(content)[0]).join()).toMatch(
    /^masked.*summarised/,
  );
  const calls = stack.model.callsFor(job.idea, 'coder');
  expect(
    calls.filter(({ tokens, body }) => tokens + (body.max_tokens ?? 0) > 8_000).length,
  ).toBeLessThanOrEqual(2);
  for (const { body, opening } of calls) {
    expect(opening.startsWith(calls[0].opening)).toBe(true);
    const asked = body.messages.flatMap(({ tool_calls = [] }) => tool_calls.map(({ id }) => id));
    expect(body.messages.flatMap(({ tool_call_id }) => tool_call_id ?? [])).toEqual(asked);
  }
  expect(JSON.stringify(calls.at(-1).body)).toContain('I wrote some notes.');
});

test('an idea that can never fit fails with context_overflow', async () => {
  const error = {
    message: "This model's maximum context length is 4096 tokens",
    code: 'context_length_exceeded',
  };
  const job = await stack.build(crew({ clarifier: () => refusal(400, error) }), {
    idea: 'word '.repeat(8_000),
  });
  expect(job.reason).toEqual({
    code: 'context_overflow',
    message: expect.stringContaining('takes 4096 in one request'),
  });
});

describe.concurrent('doctor', () => {
  const replies = {
    good: [complete('ok')],
    chatty: 'ok',
    locked: refusal(401, { message: 'Invalid API key' }),
    small: refusal(400, {
      type: 'exceed_context_size_error',
      message: 'too long',
      n_prompt_tokens: 4800,
      n_ctx: 4096,
    }),
  };
  stack.model.play('as long as a real one', ({ agent }) => replies[agent]);

  test('tries Redis, the sandbox and each model, and says how to fix what is wrong', async () => {
    const names = {
      CREWLINE_MODEL_CLARIFIER: 'good',
      CREWLINE_MODEL_PRD: 'chatty',
      CREWLINE_MODEL_PLANNER: 'locked',
      CREWLINE_MODEL_CODER: 'small',
    };
    const { status, stdout } = await runCli(['doctor'], {
      cwd: stack.folder,
      env: { ...stack.env, ...names },
    });
    expect(stdout).toMatch(/^ok +redis .*\nok +sandbox .*\n\w+ +browser /m);
    expect(stdout).toMatch(/ok +model +good: It made a tool call/);
    expect(stdout).toMatch(/failed +model +chatty: .*without calling the tool/);
    expect(stdout).toMatch(/failed +model +locked: .*key/i);
    expect(stdout).toMatch(/failed +model +small: Its window \(4096 tokens\) is too small/);
    expect(status).toBe(2);
  });
});
