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
import { said, picturesIn, type AssistantEntry } from '@crewline/contracts';
import { effectiveProfile, estimateRequestTokens } from '@crewline/model';
import {
  definitionOf,
  overspending,
  runOf,
  toolsFor,
  type StepEvent,
  type StepOutcome,
} from '@crewline/pipeline';
import type { JobStore, StepContext } from '@crewline/runtime';
import { askModel } from './ask-model.ts';
import type { MeteredModel } from './metered-model.ts';
import { withFileBlocksTaken } from './plain/file-blocks.ts';
import { takePlainTurn } from './plain/plain-turn.ts';
import { stopEvent } from './remedies.ts';
import { DEFAULT_WINDOW_TOKENS, inputRoom } from './request-size.ts';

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
      event: stopEvent({ code: 'max_turns', message: `${run.agent} did not finish in ${maxTurns} turns.` }),
    };
  }
  const overspent = overspending(state);
  if (overspent) return { event: stopEvent({ code: 'budget_exhausted', message: overspent }) };

  const [stored, known] = await Promise.all([
    store.history(state.id, run.id, 0, run.historyLength),
    model.recall(),
  ]);
  const { endpoint } = model.settings;
  const { toolCalls, omitPictures } = effectiveProfile(endpoint, known.profile);
  const plain = toolCalls === 'plain' ? agent.plain : undefined;
  // A plain coder counts its own tries.
  const progress = plain || run.inbox.length > 0 || run.turns === 0 ? 'moving' : progressOf(stored);
  if (progress === 'stuck') {
    const message = `${run.agent} kept making the same calls with the same results, also after a warning.`;
    return { event: stopEvent({ code: 'no_progress', message }) };
  }
  const heard = progress === 'nudge' ? [REPETITION_NUDGE] : run.inbox;

  const setup = setUpAgent(
    { ...agent, tools: [...agent.tools, ...toolsFor(state, run)] },
    definition,
    state.mcpTools ?? [],
    state.kind !== 'build' || state.brief.approval !== 'auto',
  );
  const prompt = { system: setup.system, tools: setup.specs };
  const windowTokens = Math.min(
    model.windowTokens(known) ?? DEFAULT_WINDOW_TOKENS,
    run.windowTokens ?? Infinity,
  );
  const call = { context, run, model, known, windowTokens };
  const history = [...stored, ...heard.map(said)];
  const replied = (reply: AssistantEntry, isBlind = omitPictures): StepEvent => ({
    type: 'replied',
    reply: vetCalls(setup, reply),
    heard,
    inboxTaken: run.inbox.length,
    blindModel: isBlind ? endpoint.model : undefined,
  });
  if (plain && state.kind === 'build')
    return takePlainTurn(plain, { state, run, history }, call, (reply) => replied(reply, true));

  const room = inputRoom(windowTokens, endpoint.maxOutputTokens);
  const fit =
    state.kind === 'conversation' && state.pendingAction === 'compact'
      ? summariseBefore(stored.length, stored, run.compaction, room)
      : fitHistory(history, run.compaction, room, (view) =>
          estimateRequestTokens({ ...prompt, history: view }),
        );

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
    case 'send': {
      const shown = omitPictures ? [] : fit.history.flatMap(picturesIn);
      const pictures = await store.pictures(
        state.id,
        shown.map(({ id }) => id),
      );
      return askModel(call, { ...prompt, history: fit.history, pictures }, (reply) =>
        replied(withFileBlocksTaken(reply, state, run, history)),
      );
    }
  }
}
