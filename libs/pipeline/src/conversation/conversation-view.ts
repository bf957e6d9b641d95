import type { Conversation } from '@crewline/contracts';
import { statusOf, viewCommon } from '../job/job-view.ts';
import { CONVERSATION_LANE, runOf } from '../job/lookups.ts';
import type { ConversationState } from '../job/state.ts';

/** The conversation as users see it. */
export function viewConversation(state: ConversationState): Conversation {
  const { title, agent, folder, pendingAction, answer, failure, undo } = state;
  const status = statusOf(state);
  const isBusy = pendingAction !== null || runOf(state, CONVERSATION_LANE).stage !== 'idle';
  const common = viewCommon(state);
  return {
    id: state.id,
    title,
    agent: agent.name,
    model: agent.model,
    system: agent.prompt,
    folder,
    folderTitle: state.folderTitle ?? folder,
    status: status === 'paused' || status === 'input_required' ? status : isBusy ? 'running' : 'idle',
    answer,
    undo,
    ...common,
    reason: common.reason ?? failure,
  };
}
