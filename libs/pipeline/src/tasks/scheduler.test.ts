import { noUsage } from '@crewline/contracts';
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

/** Plays a job with its steps in a random order, with pauses, steering, stale deliveries and maybe a cancel. */
function play(plan, choices) {
  const brief = {
    idea: 'x',
    approval: 'auto',
    check: null,
    protect: [],
    pipeline: definitionsOf(loadSettings({ CREWLINE_CONFIG: devNull })).pipelines.get('default'),
    sources: [],
    setup: {},
    credentials: null,
    webhook: null,
  };
  const record = { messages: [], entries: [], states: [], done: [] };
  let state;
  let lastId = 0;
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

  function eventFor(step) {
    const run = state.runs[step.lane];
    const task = state.tasks.find(({ number }) => `task-${number}` === step.lane);
    const fate = task && plan[Number(task.title)].fate;
    switch (step.kind) {
      case 'turn':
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
              changedTests: [],
            };
      case 'verify': {
        const results = activeChecks(state).map(({ source, task: number, command }) => ({
          source,
          task: number,
          command,
          status: command === 'fails its check' ? 'failed' : 'passed',
          note: '',
          output: '',
        }));
        return {
          type: 'verified',
          commit: state.project.head,
          hasOutput: true,
          results,
          proofs: {},
          regressions: [],
          gaps: [],
          howToRun: [],
        };
      }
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
  return { ...record, state };
}

function forAllJobs(check) {
  const choices = fc.array(fc.integer({ min: 0, max: 99 }), { minLength: 60, maxLength: 60 });
  fc.assert(
    fc.property(plans, choices, (plan, moves) => check(play(plan, moves))),
    { seed: 11, numRuns: 60 },
  );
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

test('a job is verified exactly when it has checks and none of them fails', () => {
  const seen = new Set();
  forAllJobs(({ state: { ending, verification, tasks } }) => {
    if (ending.status === 'cancelled') return;
    const fails = tasks.some(({ check }) => check === 'fails its check');
    const expected = tasks.length === 0 ? 'succeeded none' : fails ? 'failed failed' : 'succeeded passed';
    expect(`${ending.status} ${verification.status}`).toBe(expected);
    seen.add(expected);
  });
  expect([...seen]).toEqual(expect.arrayContaining(['failed failed', 'succeeded passed']));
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
