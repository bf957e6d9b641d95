import { noFindings, noUsage } from '@crewline/contracts';
import { definitionsOf, loadSettings } from '@crewline/settings';
import fc from 'fast-check';
import { devNull } from 'node:os';
import { expect, test } from 'vitest';
import { activeChecks, applyCommand, createJob, dueSteps, endStep, wantedSteps } from '../index.ts';

const plans = fc.array(
  fc.record({
    number: fc.integer({ min: 1, max: 9 }),
    dependsOn: fc.option(fc.array(fc.integer({ min: 1, max: 10 }), { maxLength: 2 }), {
      nil: undefined,
      freq: 3,
    }),
    fate: fc.constantFrom('passes', 'passes', 'passes', 'fails its check', 'conflicts', 'gives up'),
  }),
  { minLength: 1, maxLength: 9 },
);

/** What the tester does, and what the final checks make of its test. */
const TESTERS = [
  'delivers nothing',
  'gives up',
  'is right',
  'proves nothing until asked',
  'never proves anything',
  'catches a fault that is fixed',
  'catches a fault that stays',
  'corrects a wrong test',
] as const;

/** Plays a job with its steps in a random order, with pauses, steering, stale deliveries and maybe a cancel. */
function play(plan, choices, tester: (typeof TESTERS)[number] = 'is right') {
  const brief = {
    idea: 'x',
    approval: 'auto',
    check: null,
    protect: [],
    retire: [],
    pipeline: definitionsOf(loadSettings({ CREWLINE_CONFIG: devNull })).pipelines.get('default'),
    sources: [],
    attempts: 1,
    repository: null,
    deliver: null,
    trigger: null,
    setup: {},
    credentials: null,
    webhook: null,
  };
  const record = { messages: [], entries: [], states: [], done: [] };
  let state;
  let lastId = 0;
  /** The tester has a new version of its test for each request that it has acted on. */
  const metRequests = new Set();
  const commit = (change) => {
    if (!change) return;
    state = change.state;
    record.messages.push(...change.messages);
    record.entries.push(...change.entries);
    record.states.push(state);
  };
  const reply = (step, ...calls) => ({
    type: 'replied',
    heard: state.runs[step.lane].inbox,
    inboxTaken: state.runs[step.lane].inbox.length,
    reply: {
      role: 'assistant',
      content: 'Done.',
      calls: calls.map(([name, args]) => ({ id: `c${++lastId}`, name, arguments: args })),
    },
  });

  function testerTurn(step) {
    const { request } = state.tester;
    if (tester === 'gives up') return { type: 'run_failed', reason: { code: 'max_turns', message: '' } };
    const standsFirm = request === 'ruling' && tester !== 'corrects a wrong test';
    if (tester === 'delivers nothing' || standsFirm || metRequests.has(request)) return reply(step);
    if (request === 'more' && tester === 'never proves anything') return reply(step);
    metRequests.add(request);
    const check = { requirement: 'FR-1', command: 'accept' };
    return reply(step, ['write_file', {}], ['add_check', check], ['task_complete', { result: 'Done.' }]);
  }

  function findings() {
    const isFixed = state.tasks.some(({ isRepair, commit: merged }) => isRepair && merged);
    const testFails = {
      'catches a fault that is fixed': !isFixed,
      'catches a fault that stays': true,
      'corrects a wrong test': !metRequests.has('ruling'),
    }[tester];
    const results = activeChecks(state).map(({ source, task, command }) => {
      const fails = command === 'accept' ? testFails : command === 'fails its check';
      return { source, task, command, status: fails ? 'failed' : 'passed', note: '', output: '' };
    });
    const provesNothing =
      tester === 'never proves anything' ||
      (tester === 'proves nothing until asked' && !metRequests.has('more'));
    const evidence = provesNothing ? [] : [{ test: 'accept', by: metRequests.size > 0 ? 'tester' : 'coder' }];
    const finding = { status: provesNothing ? 'unchecked' : 'checked', evidence, missing: null };
    const testerFailures = testFails ? ['accept'] : [];
    return { ...noFindings(), results, evidence, requirements: { 'FR-1': finding }, testerFailures };
  }

  function eventFor(step) {
    const run = state.runs[step.lane];
    const task = state.tasks.find(({ number }) => `task-${number}` === step.lane);
    const fate = task?.assignedBy && plan[Number(task.title)].fate;
    switch (step.kind) {
      case 'turn':
        if (run.agent === 'tester') return testerTurn(step);
        if (run.agent === 'prd') return reply(step, ['task_complete', { result: 'FR-1: It works.' }]);
        if (fate === 'gives up') return { type: 'run_failed', reason: { code: 'max_turns', message: '' } };
        if (task) return reply(step, ['write_file', {}], ['task_complete', { result: 'Done.' }]);
        if (run.agent !== 'planner' || run.historyLength > 1) return reply(step);
        return reply(
          step,
          ...plan.map(({ number, dependsOn, fate: check }, index) => [
            'assign_task_to_coder',
            {
              task_number: number,
              task_title: String(index),
              task_description: 'x',
              depends_on: dependsOn,
              requirements: ['FR-1'],
              check,
            },
          ]),
        );
      case 'tools':
        return { type: 'calls_ran', results: [{ callId: run.calls[0].id, ok: true, content: '' }] };
      case 'prepare-task':
        return { type: 'task_prepared', base: state.project.head };
      case 'check': {
        const result = {
          source: 'task',
          task: task.number,
          command: 'c',
          status: fate === 'fails its check' ? 'failed' : 'passed',
          note: '',
          output: '',
        };
        return {
          type: 'task_checked',
          snapshot: `s${++lastId}`,
          result,
          restored: [],
          ignored: [],
          leftOut: [],
          unresolved: [],
        };
      }
      case 'merge':
        return fate === 'conflicts' && task.conflictRounds === 0
          ? { type: 'task_conflicted', base: state.project.head, files: ['a'], details: '' }
          : {
              type: 'task_merged',
              commit: `commit-${task.number}`,
              files: [],
              changedCode: true,
              changedTests: [],
            };
      case 'prepare-tester':
        return { type: 'tester_prepared' };
      case 'collect-tests': {
        const snapshot = metRequests.size > 0 ? `tests-${metRequests.size}` : null;
        return { type: 'tests_collected', snapshot, files: snapshot ? ['a.test.js'] : [], dropped: [] };
      }
      case 'verify':
        return { type: 'verified', commit: state.project.head, findings: findings() };
      default:
        return { type: 'finalised' };
    }
  }

  commit(createJob({ id: 'job', owner: 'o', brief, budget: { tokens: 1, usd: null }, queueRank: null }, 0));
  for (let move = 0; wantedSteps(state).length > 0 && move < 2_000; move++) {
    const choice = choices[move] ?? 0;
    const command = state.pause ? 'resume' : { 97: 'pause', 98: 'steer', 99: 'cancel' }[choice];
    const due = dueSteps(state);
    if (command && !state.ending) commit(applyCommand(state, { type: command, text: 'x' }, move));
    else if (choice > 85 && record.done.length > 0) {
      const [id, event] = record.done[choice % record.done.length];
      commit(endStep(state, id, { event }, move));
    } else {
      const step = due[choice % due.length];
      record.done.push([step.id, eventFor(step)]);
      commit(endStep(state, step.id, { event: record.done.at(-1)[1] }, move));
    }
  }
  return { ...record, state, tester };
}

function forAllJobs(check) {
  const choices = fc.array(fc.integer({ min: 0, max: 99 }), { minLength: 60, maxLength: 60 });
  fc.assert(
    fc.property(plans, choices, fc.constantFrom(...TESTERS), (...given) => check(play(...given))),
    { seed: 11, numRuns: 60 },
  );
  for (const tester of TESTERS) check(play([{ number: 1, fate: 'passes' }], [], tester));
}

test('every job ends, with every task ended and its log numbered without a gap', () => {
  forAllJobs(({ state, messages }) => {
    expect(state.archive).toBe('written');
    expect(
      state.tasks.filter(({ stage }) => !['succeeded', 'failed', 'skipped', 'cancelled'].includes(stage)),
    ).toEqual([]);
    expect(messages.map(({ seq }) => seq)).toEqual(messages.map((_, index) => index + 1));
    expect(messages.at(-1).metadata.event).toBe('job_ended');
  });
});

test('a task starts exactly when its dependencies have merged, and one merges at a time', () => {
  forAllJobs(({ states }) => {
    for (const { tasks } of states.filter(({ ending }) => !ending)) {
      const expected = ({ dependsOn }) => {
        const stages = dependsOn.map((number) => tasks.find((task) => task.number === number).stage);
        if (stages.some((stage) => stage === 'failed' || stage === 'skipped')) return 'skipped';
        return stages.every((stage) => stage === 'succeeded') ? 'started' : 'waiting';
      };
      expect(
        tasks.map(({ stage }) => (stage === 'waiting' || stage === 'skipped' ? stage : 'started')),
      ).toEqual(tasks.map(expected));
      const merging = tasks.filter(({ stage }) => stage === 'merging').length;
      expect(merging).toBe(Number(tasks.some(({ stage }) => stage === 'checked' || stage === 'merging')));
    }
  });
});

test('a job is verified exactly when it has evidence and no check fails', () => {
  const seen = new Set();
  forAllJobs(({ state: { ending, verification, tasks }, tester }) => {
    if (ending.status === 'cancelled') return;
    const fails =
      tester === 'catches a fault that stays' || tasks.some(({ check }) => check === 'fails its check');
    // Only evidence that is there at once makes up for a task that gave up.
    const isUnfixed = tester.includes('proves') && tasks.some(({ stage }) => stage === 'failed');
    const verdict = tester === 'never proves anything' ? 'succeeded none' : 'succeeded passed';
    const expected = !tasks.some(({ commit }) => commit)
      ? 'failed none'
      : fails || isUnfixed
        ? 'failed failed'
        : verdict;
    expect(`${ending.status} ${verification.status}`).toBe(expected);
    seen.add(expected);
  });
  expect([...seen]).toEqual(expect.arrayContaining(['failed failed', 'succeeded none', 'succeeded passed']));
});

test('the tester starts once, and the final checks never run while it works', () => {
  forAllJobs(({ states, done }) => {
    expect(done.filter(([, { type }]) => type === 'tester_prepared').length).toBeLessThanOrEqual(1);
    for (const state of states) {
      const steps = wantedSteps(state);
      const own = steps.filter(({ lane }) => lane === 'tester');
      expect(own.length).toBeLessThanOrEqual(steps.some(({ kind }) => kind === 'verify') ? 0 : 1);
    }
  });
});

test('a tester has heard every steering note by the time that its job succeeds', () => {
  forAllJobs(({ state }) => {
    if (state.ending.status !== 'succeeded') return;
    expect(state.runs.tester.inbox).toEqual([]);
  });
});

test.each([
  ['delivers nothing', 'tests verify', 'passed'],
  ['gives up', 'tests verify', 'passed'],
  ['is right', 'tests verify', 'passed'],
  ['proves nothing until asked', 'tests verify more verify', 'passed'],
  ['never proves anything', 'tests verify more', 'none'],
  ['catches a fault that is fixed', 'tests verify verify more verify', 'passed'],
  ['catches a fault that stays', 'tests verify verify ruling verify', 'failed'],
  ['corrects a wrong test', 'tests verify verify ruling verify', 'passed'],
] as const)('with a tester that %s, a job goes: %s, %s', (tester, course, verdict) => {
  const { states, state } = play([{ number: 1, fate: 'passes' }], [], tester);
  const rounds = states.flatMap((each) =>
    wantedSteps(each).flatMap(({ id, kind }) => {
      if (kind === 'collect-tests') return [[id, each.tester.request] as const];
      return kind === 'verify' ? [[id, kind] as const] : [];
    }),
  );
  expect([[...new Map(rounds).values()].join(' '), state.verification.status]).toEqual([course, verdict]);
});

test('every call gets exactly one result, and no step id is used twice', () => {
  forAllJobs(({ entries, done }) => {
    const calls = entries.flatMap(({ entry }) => entry.calls?.map(({ id }) => id) ?? []);
    expect(entries.flatMap(({ entry }) => entry.callId ?? []).toSorted()).toEqual(calls.toSorted());
    expect(new Set(done.map(([id]) => id)).size).toBe(done.length);
  });
});

test('of a step that is delivered again, only the spend counts', () => {
  const { states, done } = play([{ number: 1, fate: 'passes' }], []);
  const [id, event] = done[0];
  const spend = { runId: 'phase-1', model: 'm', usage: { ...noUsage, totalTokens: 7 }, durationMs: 1 };
  const change = endStep(states[1], id, { event, spend }, 0);
  expect([change.entries, change.state.spend.clarifier.usage.totalTokens]).toEqual([[], 7]);
  expect(wantedSteps(change.state)).toEqual(wantedSteps(states[1]));
});
