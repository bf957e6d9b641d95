import { noFindings } from '@crewline/contracts';
import { definitionsOf, loadSettings } from '@crewline/settings';
import { devNull } from 'node:os';
import { expect, test } from 'vitest';
import { applyCommand, createJob, dueSteps, endStep, viewJob } from '../index.ts';

const pipeline = definitionsOf(loadSettings({ CREWLINE_CONFIG: devNull })).pipelines.get('quick');
const brief = {
  idea: 'x',
  approval: 'auto',
  check: null,
  protect: [],
  retire: [],
  pipeline,
  sources: [],
  attempts: 1,
  repository: null,
  deliver: null,
  trigger: null,
  setup: {},
  credentials: null,
  webhook: null,
};

const end = (state, event) => endStep(state, dueSteps(state)[0].id, { event }, 0).state;

const TASK = [
  { type: 'task_prepared', base: null },
  {
    type: 'replied',
    heard: [],
    inboxTaken: 0,
    reply: { role: 'assistant', content: 'All done.', calls: [] },
  },
  {
    type: 'task_checked',
    snapshot: 's',
    result: null,
    restored: [],
    ignored: [],
    leftOut: [],
    unresolved: [],
  },
  { type: 'task_merged', commit: 'merged', files: ['a.js'], changedCode: true, changedTests: [] },
];
const work = (state) => TASK.reduce(end, state);

const atTheGate = () =>
  work(
    createJob({ id: 'job', owner: 'o', brief, budget: { tokens: 1, usd: null }, queueRank: null }, 0).state,
  );

/** Each check is written as `source status output`. Unless `found` says otherwise, some test fails on hollow code. */
function verify(state, checks, found = {}, commit: string | null = 'verified') {
  const results = checks.map((check) => {
    const [source, status, ...output] = check.split(' ');
    return { source, task: null, command: source, status, note: '', output: output.join(' ') };
  });
  const findings = { ...noFindings(), results, evidence: [{ test: 't', by: 'coder' }], ...found };
  return end(state, { type: 'verified', commit, findings });
}

function outcome(state) {
  const { status, verification, reason } = viewJob(state);
  return [status, verification.status, reason?.code].filter(Boolean).join(' ');
}

test.each([
  [['user passed', 'project passed'], 'succeeded passed'],
  [['project passed', 'earlier not_checked'], 'succeeded passed'],
  [['user passed', 'project failed_before'], 'succeeded passed'],
  [['user not_checked', 'project passed'], 'succeeded none'],
  [['user passed', 'project failed'], 'running pending'],
  [['install failed', 'project passed'], 'running pending'],
])('checks that end as %j leave the job %s', (checks, expected) => {
  expect(outcome(verify(atTheGate(), checks))).toBe(expected);
});

test.each([[[]], [['project passed']], [['project not_checked']], [['project failed_before']]])(
  'checks that end as %j with no evidence go back once, and then leave the job unverified',
  (checks) => {
    const asked = verify(atTheGate(), checks, { evidence: [] });
    expect([outcome(asked), asked.tasks.at(-1).title]).toEqual([
      'running pending',
      'Show that the work is right',
    ]);
    expect(outcome(verify(work(asked), checks, { evidence: [] }))).toBe('succeeded none');
  },
);

test("evidence that comes when it is asked for verifies the job, and the user's word stands in for it", () => {
  const asked = verify(atTheGate(), ['project passed'], { evidence: [] });
  expect(outcome(verify(work(asked), ['project passed']))).toBe('succeeded passed');
  expect(outcome(verify(atTheGate(), ['user passed'], { evidence: [], isUsersWord: true }))).toBe(
    'succeeded passed',
  );
});

test('a passing check does not make up for a job that changed nothing, whatever its agent says', () => {
  const job = viewJob(verify(atTheGate(), ['user passed'], {}, null));
  expect(job).toMatchObject({
    status: 'failed',
    reason: { code: 'no_output', message: expect.stringContaining('All done.') },
  });
});

test('a failure goes back with its output, and the repair is verified afresh', () => {
  const repairing = verify(atTheGate(), ['user failed expected 42']);
  expect(repairing.tasks.at(-1).description).toContain('expected 42');
  const repaired = verify(work(repairing), ['user passed']);
  expect([outcome(repaired), repaired.project.head]).toEqual(['succeeded passed', 'verified']);
});

test('the same failure twice ends the job, although its timings differ', () => {
  const state = verify(work(verify(atTheGate(), ['user failed after 12 ms'])), ['user failed after 340 ms']);
  expect(outcome(state)).toBe('failed failed checks_failed');
});

test('failures that keep changing get three rounds of repair', () => {
  const third = ['b', 'c'].reduce(
    (state, text) => verify(work(state), [`user failed ${text}`]),
    verify(atTheGate(), ['user failed a']),
  );
  expect(outcome(third)).toBe('running pending');
  expect(outcome(verify(work(third), ['user failed d']))).toBe('failed failed checks_failed');
});

test('steering that nobody has heard holds a passing job back, once', () => {
  const steered = applyCommand(atTheGate(), { type: 'steer', text: 'Use tabs' }, 0).state;
  const again = verify(steered, ['user passed']);
  expect([outcome(again), again.tasks.at(-1).description]).toEqual([
    'running pending',
    expect.stringContaining('Use tabs'),
  ]);
  expect(outcome(verify(work(again), ['user passed']))).toBe('succeeded passed');
});
