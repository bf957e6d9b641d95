import { noUsage } from '@crewline/contracts';
import { expect, test } from 'vitest';
import { applyCommand, createConversation, dueSteps, endStep } from '../index.ts';

test('a step that read the old budget does not pause a job whose budget was raised', () => {
  const agent = { name: 'assistant', mcp: [] };
  const budget = { tokens: 10, usd: null };
  const { state } = createConversation(
    { id: 'conv_1', owner: 'admin', agent, folder: null, budget },
    'Hi',
    0,
  );
  state.spend.assistant = { usage: { ...noUsage, totalTokens: 10 }, modelMs: 0 };
  const [step] = dueSteps(state);
  const outcome = { event: { type: 'paused', reason: { code: 'budget_exhausted', message: '' } } };
  expect(endStep(state, step.id, outcome, 0).state.pause).toEqual(outcome.event.reason);

  const raised = applyCommand(state, { type: 'resume', budget: { tokens: 20 } }, 0).state;
  expect(dueSteps(endStep(raised, step.id, outcome, 0).state)).toMatchObject([{ kind: 'turn' }]);
});
