import { complete, crew, latch, TestStack, until, write } from '@crewline/testing';
import {
  acceptance,
  assertion,
  fiveFunctions,
  project,
  source,
  tests,
  WRONG,
} from '@crewline/testing/five-functions';
import { afterAll, expect, test } from 'vitest';

const stack = await TestStack.start({ config: 'agents: {coder: {maxTurns: 3}}' });
afterAll(() => stack.stop());

/** Each coder that starts gets the next part. Later turns and repairs change nothing. */
function inTurn(...parts) {
  let next = 0;
  return (call) => (call.turn === 0 && call.task === 1 ? parts[next++](call) : [complete()]);
}
const statuses = (job) => job.tasks[0].attempts.map(({ status }) => status).sort();
const quick = { pipeline: 'quick', check: 'test "$(sh sum.sh 2 3)" = 5' };
const [RIGHT, BROKEN] = ['echo $(($1 + $2))\n', 'echo 6\n'];
const writing = (text, remarks?) => () => [write('sum.sh', text), complete('Done.', remarks)];

test("the tester's tests pick among attempts that all pass their own, and then the smaller change", async () => {
  const weak = tests({ body: (name) => assertion(name, 7, 4) });
  const handIn = (code, assumption) => () => [
    ...project(code, weak),
    complete('Done.', { assumptions: [assumption] }),
  ];
  const job = await stack.build(
    fiveFunctions({
      coder: inTurn(
        handIn(source(WRONG), 'wrong'),
        handIn(`// One more line.\n${source()}`, 'long'),
        handIn(source(), 'short'),
      ),
      tester: [[...acceptance(tests()), complete()]],
    }),
    { attempts: 3 },
  );
  expect(job.verification).toMatchObject({ status: 'passed', assumptions: ['short'] });
  expect(await stack.text(job, 'code/calc.js')).toBe(source());
  expect([job.tasks.length, statuses(job)]).toEqual([1, ['lost', 'lost', 'won']]);
  expect(job.tasks[0].attempts.map(({ score }) => score.failing).sort((a, b) => a - b)).toEqual([0, 0, 1]);
  expect(job.tasks[0].attempts.map(({ usage }) => usage.requests)).toEqual([1, 1, 1]);
});

test('a coder that is still at work is stopped once another cannot be beaten, while the job goes on', async () => {
  const [began, dropped] = [latch(), latch()];
  const hanging = (call) => {
    void call.closed.then(dropped.open);
    began.open();
    return new Promise(() => {});
  };
  const honest = async () => (await began, [...project(source(), tests()), complete()]);
  const script = fiveFunctions({ coder: inTurn(hanging, honest) });
  const job = await stack.build(
    async (call) => (call.agent === 'planner' && call.turn > 0 && (await dropped), script(call)),
    { attempts: 2 },
  );
  expect([job.verification.status, statuses(job)]).toEqual(['passed', ['stopped', 'won']]);
});

test('an attempt that admits a gap loses to a larger one, and one that is refused harms no other', async () => {
  const refused = () => ({
    status: 400,
    error: { code: 'content_filter', message: 'Refused by the content filter.' },
  });
  const coder = inTurn(
    writing(RIGHT, { gaps: ['No negative numbers'] }),
    writing(`# Adds.\n${RIGHT}`),
    refused,
  );
  const job = await stack.build(crew({ coder }), { ...quick, attempts: 3 });
  expect([job.verification.status, statuses(job)]).toEqual(['passed', ['failed', 'lost', 'won']]);
});

test('the job fails if every attempt does, and one budget covers all', async () => {
  const endless = crew({ coder: ({ turn }) => [write('draft.sh', `echo ${turn}`)] });
  const failed = await stack.build(endless, { ...quick, attempts: 2 });
  expect([failed.reason.code, statuses(failed)]).toEqual(['max_turns', ['failed', 'failed']]);
  const tokens = Math.ceil(failed.usage.totalTokens * 0.55);
  const paused = await stack.build(endless, { ...quick, attempts: 2, budget: { tokens } });
  expect(paused.reason.code).toBe('budget_exhausted');
});

test('with a coder that is right half of the time, one attempt wins 1 job of 2, and three win 7 of 8', async () => {
  async function verified(attempts) {
    // Every way in which the coin can fall, once.
    const jobs = Array.from({ length: 2 ** attempts }, (_, falls) => {
      const parts = Array.from({ length: attempts }, (__, bit) =>
        writing((falls >> bit) & 1 ? RIGHT : BROKEN),
      );
      return stack.build(crew({ coder: inTurn(...parts) }), { ...quick, attempts });
    });
    return (await Promise.all(jobs)).map(({ verification }) => verification.status);
  }
  expect(await verified(1)).toEqual(['failed', 'passed']);
  expect(await verified(3)).toEqual(['failed', ...Array(7).fill('passed')]);
});

test('a steering note that came after the winner had handed in still reaches it', async () => {
  const [handedIn, steered] = [latch(), latch()];
  const parts = [
    () => (handedIn.open(), [write('sum.sh', RIGHT), complete()]),
    async () => (await steered, [write('sum.sh', BROKEN)]),
  ];
  const first = inTurn(...parts);
  const coder = (call) => {
    const isWinner = JSON.stringify(call.body).includes('$1 + $2');
    return isWinner && call.news.includes('Add a note') ? [write('note.txt', 'x'), complete()] : first(call);
  };
  const posted = await stack.post(crew({ coder }), { ...quick, attempts: 2 });
  await handedIn;
  await until(async () => (await stack.log(posted)).some(({ type }) => type === 'result'));
  await stack.client.steer(posted.id, 'Add a note');
  steered.open();
  expect(await stack.paths(await stack.settled(posted))).toContain('code/note.txt');
});
