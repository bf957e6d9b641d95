import type { Conversation } from '@crewline/contracts';
import { statusOf, viewCommon } from '../job/job-view.ts';
import { CHAT_LANE, runOf } from '../job/lookups.ts';
import type { JobState } from '../job/state.ts';

/** The conversation as users see it. */
export function viewConversation(state: JobState): Conversation {
  if (!state.chat) throw new Error(`${state.id} is not a conversation`);
  const { title, agent, folder, errand, answer, failure, undo } = state.chat;
  const status = statusOf(state);
  const isBusy = errand !== null || runOf(state, CHAT_LANE).stage !== 'idle';
  const common = viewCommon(state);
  return {
    id: state.id,
    title,
    agent: agent.name,
    model: agent.model,
    system: agent.prompt,
    folder,
    status: status === 'paused' || status === 'input_required' ? status : isBusy ? 'running' : 'idle',
    answer,
    undo,
    ...common,
    reason: common.reason ?? failure,
  };
}
