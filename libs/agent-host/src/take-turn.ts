// One turn of an agent. The reply's tool calls become further steps; libs/pipeline decides which.
import {
  fitHistory,
  progressOf,
  REPETITION_NUDGE,
  setUpAgent,
  summariseBefore,
  SUMMARY_PROMPT,
  vetCalls,
  type Agent,
} from '@crewline/agent';
import type { HistoryEntry } from '@crewline/contracts';
import { estimateRequestTokens } from '@crewline/model';
import { definitionOf, overspending, runOf, toolsFor, type StepOutcome } from '@crewline/pipeline';
import type { JobStore, StepContext } from '@crewline/runtime';
import { askModel } from './ask-model.ts';
import type { MeteredModel } from './metered-model.ts';
import { stopRun } from './remedies.ts';
import { DEFAULT_WINDOW_TOKENS, inputRoom } from './request-size.ts';

const said = (content: string): HistoryEntry => ({ role: 'user', content });

export async function takeTurn(
  agent: Agent,
  model: MeteredModel,
  store: JobStore,
  context: StepContext,
): Promise<StepOutcome> {
  const { state, step } = context;
  const run = runOf(state, step.lane);

  const definition = definitionOf(state, run.agent);
  const maxTurns = definition?.maxTurns ?? model.settings.maxTurns ?? agent.maxTurns;
  if (run.turns >= maxTurns) {
    return {
      event: stopRun({ code: 'max_turns', message: `${run.agent} did not finish in ${maxTurns} turns.` }),
    };
  }
  const overspent = overspending(state);
  if (overspent) return { event: stopRun({ code: 'budget_exhausted', message: overspent }) };

  const [stored, known] = await Promise.all([
    store.history(state.id, run.id, 0, run.historyLength),
    model.recall(),
  ]);
  const progress = run.inbox.length > 0 || run.turns === 0 ? 'moving' : progressOf(stored);
  if (progress === 'stuck') {
    const message = `${run.agent} kept making the same calls with the same results, also after a warning.`;
    return { event: stopRun({ code: 'no_progress', message }) };
  }
  const heard = progress === 'nudge' ? [REPETITION_NUDGE] : run.inbox;

  const setup = setUpAgent(
    { ...agent, tools: [...agent.tools, ...toolsFor(state, run)] },
    definition,
    state.mcpTools ?? [],
  );
  const prompt = { system: setup.system, tools: setup.specs };
  const windowTokens = Math.min(
    model.windowTokens(known) ?? DEFAULT_WINDOW_TOKENS,
    run.windowTokens ?? Infinity,
  );
  const room = inputRoom(windowTokens, model.settings.endpoint.maxOutputTokens);
  const fit =
    state.kind === 'conversation' && state.pendingAction === 'compact'
      ? summariseBefore(stored.length, stored, run.compaction, room)
      : fitHistory([...stored, ...heard.map(said)], run.compaction, room, (history) =>
          estimateRequestTokens({ ...prompt, history }),
        );

  const call = { context, run, model, known, windowTokens };
  switch (fit.kind) {
    case 'mask':
      return { event: { type: 'compacted', compaction: fit.compaction } };
    case 'summarise':
      return askModel(
        call,
        { system: SUMMARY_PROMPT, history: [said(fit.transcript)], tools: [] },
        (reply) => ({
          type: 'compacted',
          compaction: { ...run.compaction, summary: { text: reply.content, before: fit.before } },
        }),
      );
    case 'send':
      return askModel(call, { ...prompt, history: fit.history }, (reply) => ({
        type: 'replied',
        reply: vetCalls(setup, reply),
        heard,
        inboxTaken: run.inbox.length,
      }));
  }
}
