import { ClaudeStandIn, complete, addCheck, HELLO, TestStack, write } from '@crewline/testing';
import { expect, onTestFinished, test } from 'vitest';

const TURNS = 40;
const notes = (turn) => `# Part ${turn}\n${'A line of the notes, as long as a line of code.\n'.repeat(25)}`;

function longRun(turn) {
  const thinking = `Turn ${turn} comes next.`;
  if (turn === TURNS - 1)
    return { thinking, calls: [write('hello.sh', 'echo hello\n'), addCheck('greets', HELLO), complete()] };
  // One turn has more blocks than Claude looks back over.
  const reads = Array.from({ length: turn === 30 ? 14 : 1 }, () => [
    'read_file',
    { file_path: `notes/${turn}.md` },
  ]);
  return { thinking, text: 'Next.', calls: [write(`notes/${turn}.md`, notes(turn)), ...reads] };
}

async function build(claude, settings, budget?) {
  const config = `
agents: { coder: { api: messages, baseUrl: "${claude.url}", apiKeyEnv: CLAUDE_KEY, reasoningEffort: high, ${settings} } }
prices: { coder: { input: 3, cachedInput: 0.3, output: 15 } }`;
  const stack = await TestStack.start({
    services: ['gateway', 'coder', 'tool-executor'],
    config,
    env: { CLAUDE_KEY: 'sk-ant-test-key' },
  });
  onTestFinished(() => stack.stop());
  const job = await stack.build(() => '', { pipeline: 'quick', budget });
  return { job, log: await stack.log(job) };
}

test('a run of 40 turns reads at least 85% of its input from the cache, and its budget counts that lightly', async () => {
  using claude = await ClaudeStandIn.start(longRun);
  const { job } = await build(claude, '', { tokens: 250_000 });
  expect(job).toMatchObject({
    status: 'succeeded',
    verification: { status: 'passed' },
    usage: { requests: TURNS },
  });
  expect(claude.refusals).toEqual([]);
  expect(claude.cachedShare).toBeGreaterThan(0.85);
  expect(claude.requests.slice(1).map(({ read }) => read)).toEqual(
    claude.requests.slice(0, -1).map(({ input }) => input),
  );
  expect(JSON.stringify(claude.requests.at(-1).body).match(/"signature"/g)).toHaveLength(TURNS - 1);

  const sum = (field) => claude.requests.reduce((total, request) => total + request[field], 0);
  expect(job.usage).toMatchObject({ inputTokens: sum('input'), cachedTokens: sum('read') });
  expect(job.usage.totalTokens).toBeGreaterThan(2 * job.budget.tokens);
  expect(job.usage.costUsd).toBeCloseTo(
    (0.3 * sum('read') + 3.75 * sum('written') + 15 * job.usage.outputTokens) / 1e6,
    6,
  );
});

test('after a compaction no thinking is refused, and new thinking still goes back', async () => {
  let turn = 0;
  using claude = await ClaudeStandIn.start((_, { tools }) =>
    tools ? longRun(turn++) : { text: 'Notes were written.' },
  );
  const { job, log } = await build(claude, 'contextTokens: 20000');
  expect(job.status).toBe('succeeded');
  expect(log.some(({ metadata }) => metadata.event === 'compacted')).toBe(true);
  expect(claude.refusals).toEqual([]);
  expect(claude.requests.slice(-5).some(({ body }) => JSON.stringify(body).includes('"signature"'))).toBe(
    true,
  );
});
