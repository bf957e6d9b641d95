import { ROOT } from '@crewline/testing';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { dueSteps, readStoredState, viewJob } from '../index.ts';

const { ids, redis } = JSON.parse(readFileSync(join(ROOT, 'tests/fixtures/format-1.json'), 'utf8'));

function format1(id) {
  const fields = redis.filter(
    ([, key, name]) => key === `{crewline}:job:${id}` && !['revision', 'commits'].includes(name),
  );
  return Object.fromEntries(fields.map(([, , name, json]) => [name, JSON.parse(json)]));
}

test.each(['waiting', 'midTask', 'conversation'])(
  'the %s state of format 1 keeps every field that has not moved',
  (name) => {
    const old = format1(ids[name]);
    const state = readStoredState(old);
    // What it said is now in the verdict of each requirement.
    for (const task of old.tasks) delete task.proven;
    const moved = ['brief', 'chat', 'documents', 'notices', 'noticeError'];
    const kept = Object.keys(old).filter(
      (key) => !moved.includes(key) && (state.kind === 'build' || key in state),
    );
    expect(kept).toEqual(expect.arrayContaining(['runs', 'spend', 'epochs', 'budget']));
    expect(state).toMatchObject(Object.fromEntries(kept.map((key) => [key, old[key]])));
    expect(readStoredState(JSON.parse(JSON.stringify(state)))).toEqual(state);
  },
);

test("a build's sources, roles, documents and owed webhooks are carried over", () => {
  const old = format1(ids.midTask);
  const parent = {
    id: 'job_0',
    commit: 'c',
    idea: 'Before',
    prd: 'FR-1: x',
    checks: [{ number: 1001, command: 't', proves: ['FR-1'] }],
  };
  const state = readStoredState({
    ...old,
    brief: { ...old.brief, parent, uploadId: 'upload_a', inlineFilesId: 'upload_b' },
    notices: [{ lane: 'notice-7', body: '{}', attempts: 2, notBefore: 5 }],
    noticeError: 'HTTP 500',
  });
  expect(state.brief.sources).toEqual([
    {
      kind: 'parent',
      ...parent,
      inheritance: { origin: null, failing: [], weakened: [], wasVerified: true, unchecked: null },
    },
    { kind: 'archive', id: 'upload_a' },
    { kind: 'files', id: 'upload_b' },
  ]);
  expect(state.brief.pipeline.phases.map(({ role }) => role)).toEqual([
    'specifies',
    'lists-requirements',
    'plans',
  ]);
  expect(state.phaseResults.map(({ document }) => document)).toEqual(old.documents);
  expect(state.webhookError).toBe('HTTP 500');
  expect(dueSteps(state).at(-1)).toMatchObject({ kind: 'webhook', lane: 'notice-7', notBefore: 5 });
});

test.each([
  ['passed', true, 'checked'],
  ['passed', false, 'unchecked'],
  ['failed', true, 'failed'],
])('a requirement whose check %s, and was proven: %s, stays %s', (status, proven, verdict) => {
  const old = format1(ids.midTask);
  const [task] = old.tasks;
  const results = [{ source: 'task', task: 1, command: task.check, status, note: '', output: '' }];
  const state = readStoredState({
    ...old,
    tasks: [{ ...task, proven }],
    verification: { ...old.verification, results },
  });
  expect(viewJob(state).verification.requirements).toMatchObject([{ id: 'FR-1', status: verdict }]);
});

test.each([
  ['amending', 'findings'],
  ['repairing', 'checks'],
])('a build that was %s goes on to what came next', (kind, after) => {
  expect(readStoredState({ ...format1(ids.midTask), stage: { kind } }).stage).toEqual({
    kind: 'repairing',
    after,
  });
});

test('a conversation loses its invented brief, and keeps the undo that it was asked for', () => {
  const old = format1(ids.conversation);
  const state = readStoredState({ ...old, chat: { ...old.chat, errand: 'undo' } });
  expect(state).not.toHaveProperty('brief');
  expect(state).toMatchObject({
    title: old.chat.title,
    agent: old.chat.agent,
    folder: 'inbox',
    answer: 'Tidied.',
  });
  expect(dueSteps(state)).toMatchObject([{ kind: 'undo' }]);
});

test('state that is damaged, or of a newer format, is refused with the cause', () => {
  const state = readStoredState(format1(ids.waiting));
  expect(() => readStoredState({ ...state, budget: { tokens: 'many' } })).toThrow(
    /job_\w+ is damaged \(budget.tokens/,
  );
  expect(() => readStoredState({ ...state, format: 3 })).toThrow(/format 3, from a newer Crewline/);
});
