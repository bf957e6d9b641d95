import fc from 'fast-check';
import { expect, test } from 'vitest';
import { applyCommand, createConversation, dueSteps, endStep, Refusal, viewConversation } from '../index.ts';

const agent = {
  name: 'desktop',
  prompt: '',
  tools: ['rm'],
  mcp: ['facts'],
  knowledge: null,
  model: null,
  maxTurns: null,
};
const commands = {
  say: { type: 'say', text: 'Hello' },
  cancel: { type: 'cancel' },
  undo: { type: 'undo' },
  resume: { type: 'resume' },
  compact: { type: 'change', change: { history: 'compact' } },
  reset: { type: 'change', change: { history: 'reset' } },
  yes: { type: 'reply', reply: { type: 'approve' } },
};
const moves = [...Object.keys(commands), 'work', 'work', 'work', 'call', 'call', 'pause', 'crash', 'late'];

/** The user's commands and the workers' outcomes in any order; then the work is left to finish. */
function play(chosen) {
  const budget = { tokens: 1, usd: null };
  const first = createConversation(
    { id: 'conv_1', owner: 'ada', agent, folder: 'inbox', budget },
    undefined,
    0,
  );
  let { state } = first;
  const record = { history: [], messages: [...first.messages], ended: [] };

  function commit(change) {
    if (!change) return;
    state = change.state;
    record.history.push(...change.entries.map(({ entry }) => entry));
    record.messages.push(...change.messages);
  }

  function outcomeOf({ kind }, move) {
    const { inbox, calls, compaction, historyLength } = state.runs.chat;
    if (move === 'pause') return { type: 'paused', reason: { code: 'model_auth', message: '' } };
    if (move === 'crash') return { type: 'crashed', message: '' };
    if (kind === 'discover') return { type: 'discovered', tools: [], problems: [] };
    if (kind === 'undo') return { type: 'undone', summary: { restored: 1, notRestored: 0, problems: [] } };
    if (kind === 'tools' && move === 'call') return { type: 'confirmation_needed', calls: [] };
    if (kind === 'tools')
      return { type: 'calls_ran', results: calls.map(({ id }) => ({ callId: id, ok: true, content: '' })) };
    if (state.pendingAction === 'compact')
      return {
        type: 'compacted',
        compaction: { ...compaction, summary: { text: 'So far', before: historyLength } },
      };
    const asked =
      move === 'call' ? [{ id: `call-${state.seq}-${historyLength}`, name: 'rm', arguments: {} }] : [];
    return {
      type: 'replied',
      heard: inbox,
      inboxTaken: inbox.length,
      reply: { role: 'assistant', content: 'Hi', calls: asked },
    };
  }

  function make(move) {
    const [step] = dueSteps(state);
    if (commands[move]) {
      try {
        commit(applyCommand(state, commands[move], 0));
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
      }
    } else if (move === 'late') {
      for (const id of record.ended) expect(endStep(state, id, { event: { type: 'yielded' } }, 0)).toBeNull();
    } else if (step) {
      commit(endStep(state, step.id, { event: outcomeOf(step, move) }, 0));
    }
    // A step that is not wanted at one moment, other than for a pause or a question, is never wanted again.
    if (step && !state.pause && state.inputs.length === 0 && dueSteps(state)[0]?.id !== step.id)
      record.ended.push(step.id);
  }

  for (const move of [...chosen, 'resume', 'yes', ...Array(6).fill('work')]) make(move);
  return { ...record, state };
}

test('whatever its user does, a conversation comes to rest with every message heard and every call answered', () => {
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...moves), { maxLength: 40, size: 'max' }), (chosen) => {
      const { state, history, messages } = play(chosen);
      expect(viewConversation(state).status).toBe('idle');
      expect(messages.map(({ seq }) => seq)).toEqual(messages.map((_, index) => index + 1));
      const isHello = ({ content }) => content === 'Hello';
      expect(history.filter(isHello)).toHaveLength(messages.filter(isHello).length);
      history.forEach(({ calls = [] }, index) => {
        for (const { id } of calls) expect(history[index + 1]).toMatchObject({ role: 'tool', callId: id });
      });
    }),
    { seed: 1, numRuns: 400 },
  );
});
