// The clarifier's, the PRD writer's, the planner's and the tester's work in plain replies.
import { answered, said, addCheckTool, assignTaskTool, taskCompleteTool } from '@crewline/contracts';
import { nextTaskNumber, requirementsOf } from '@crewline/pipeline';
import { askForExamples, checkFor, isUsersOwn } from './examples.ts';
import { callOf, plainText, type Move, type PlainContext } from './move.ts';

const DOCUMENT_TOKENS = 1_024;

/** The reply is the document. */
export function writeDocument(system: string, { state, history }: PlainContext): Move {
  const talk = history.flatMap((entry) => {
    if (entry.role === 'user') return said(plainText(entry.content, state));
    return entry.role === 'assistant' && entry.calls.length === 0 ? answered(entry.content) : [];
  });
  const suggested = { temperature: 0.2, maxOutputTokens: DOCUMENT_TOKENS };
  return { kind: 'ask', prompt: { system, history: talk, suggested }, read: () => [] };
}

/** All the work is one task, and so is each repair. No model is asked. */
export function plan({ state, history }: PlainContext): Move {
  const done = callOf(taskCompleteTool, { result: 'All the work was given to one coder.' });
  const last = history.at(-1);
  if (last?.role !== 'user') return { kind: 'act', calls: [done] };
  const isFirst = !state.tasks.some(({ assignedBy }) => assignedBy);
  const task = callOf(assignTaskTool, {
    task_number: nextTaskNumber(state),
    task_title: isFirst ? 'Build what the idea asks for' : 'Fix what is wrong',
    task_description: (!isFirst && plainText(last.content, state)) || 'Do all of it.',
    requirements: requirementsOf(state).map(({ id }) => id),
  });
  return { kind: 'act', calls: [task, done] };
}

/** A wrong test would make the coder break right code, so only the examples that the user gave become tests. */
export function test(system: string, { state, history }: PlainContext): Move {
  const done = callOf(taskCompleteTool, { result: "The tests are the user's own examples, and they stand." });
  if (
    history.some((entry) => entry.role === 'assistant' && entry.calls.some(({ name }) => name === done.name))
  )
    return { kind: 'act', calls: [done] };
  return askForExamples(state, system, (examples) => [
    ...examples
      .filter((example) => isUsersOwn(example, state))
      .map((example) =>
        callOf(addCheckTool, { requirement: example.requirement ?? '', command: checkFor(example) }),
      ),
    done,
  ]);
}
