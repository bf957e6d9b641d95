import { assign, complete, crew, TestStack, until, write } from '@crewline/testing';
import { expect, onTestFinished, test } from 'vitest';
import { calculatorCrew, IDEA } from './calculator.ts';

const WINDOW_MS = 2_000;

async function start(env) {
  const stack = await TestStack.start({
    env: { CREWLINE_RATE_LIMIT_WINDOW_SECONDS: String(WINDOW_MS / 1000), ...env },
  });
  onTestFinished(() => stack.stop());
  return stack;
}

test('four coder processes draw no 429 from an endpoint that allows 14 requests in a window', async () => {
  const stack = await start({ CREWLINE_RATE_LIMIT_RPM: '14' });
  await Promise.all([1, 2, 3].map(() => stack.serve('coder')));
  const admitted = [];
  let refusals = 0;
  const job = await stack.post(
    crew({
      planner: [
        Array.from({ length: 8 }, (_, index) =>
          assign(index + 1, { depends_on: [], requirements: ['FR-1'], check: `grep x part${index + 1}` }),
        ),
      ],
      coder({ task, turn, at }) {
        if (admitted.filter((time) => time > at - WINDOW_MS).length >= 14) {
          refusals++;
          return { status: 429, error: { message: 'Too many requests' } };
        }
        admitted.push(at);
        // A call with bad arguments is answered without the executor, so the coders ask as fast as they may.
        return turn < 5 ? [['read_file', { turn }]] : [write(`part${task}`, 'x'), complete()];
      },
    }),
  );
  const { reason } = await until(async () => {
    const latest = await stack.client.job(job.id);
    return latest.reason?.code === 'rate_limited' && latest;
  });
  expect(reason.message).toContain('14 requests in 2 s');
  expect((await stack.settled(job)).status).toBe('succeeded');
  expect([admitted.length, refusals]).toEqual([48, 0]);
});

test('the calculator finishes on a free plan of 8,000 tokens a window, whose limit is learned', async () => {
  const names = Object.fromEntries(
    ['CLARIFIER', 'PRD', 'PLANNER', 'CODER', 'TESTER'].map((agent) => [`CREWLINE_MODEL_${agent}`, 'shared']),
  );
  const stack = await start(names);
  const spent = [];
  const headers = {
    'x-ratelimit-limit-tokens': '8000',
    'x-ratelimit-limit-requests': '1000',
    'retry-after': '1',
  };
  const refuse = (status, message) => ({
    status,
    headers,
    error: { message, type: 'tokens', code: 'rate_limit_exceeded' },
  });
  const job = await stack.build(
    (call) => {
      // This plan counts the output cap, its own default if none is sent.
      const size = call.tokens + (call.body.max_tokens ?? 8_192);
      const used = spent
        .filter(({ at }) => at > call.at - WINDOW_MS)
        .reduce((sum, { tokens }) => sum + tokens, 0);
      if (size > 8_000)
        return refuse(413, `Request too large on tokens per minute (TPM): Limit 8000, Requested ${size}`);
      if (used + size > 8_000)
        return refuse(
          429,
          `Rate limit reached on tokens per minute (TPM): Limit 8000, Used ${used}, Requested ${size}`,
        );
      spent.push(call);
      const agent = /You are a coder|You plan|into a PRD|add_check/.exec(call.body.messages[0].content)?.[0];
      return calculatorCrew({
        ...call,
        agent:
          { 'You are a coder': 'coder', 'You plan': 'planner', 'into a PRD': 'prd', add_check: 'tester' }[
            agent
          ] ?? 'clarifier',
      });
    },
    { idea: IDEA },
  );
  expect(job).toMatchObject({ status: 'succeeded', verification: { status: 'passed' } });
  expect(stack.model.calls.length - spent.length).toBe(1);
});
