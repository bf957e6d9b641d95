import { STORED_FORMAT } from '@crewline/contracts';
import { applyConversationCommand } from '../conversation/conversation.ts';
import { undelivered } from '../delivery/delivery-state.ts';
import { startBuild } from '../retry/resume.ts';
import { addRun } from '../runs/runs.ts';
import { initialEvidence } from './blank-state.ts';
import { Change, type BuildChange } from './change.ts';
import { CONVERSATION_LANE, currentPhase } from './lookups.ts';
import { settle } from './settle.ts';
import type { BuildState, ConversationState, JobState, Retry } from './state.ts';

export type NewJob = Pick<BuildState, 'id' | 'owner' | 'brief' | 'budget' | 'queueRank'>;

/** `inherited` is what it takes over from an earlier job. */
export function createJob(job: NewJob, now: number, inherited: Partial<BuildState> = {}): BuildChange {
  const change = new Change<BuildState>(
    {
      ...blank(now),
      ...job,
      kind: 'build',
      phaseIndex: 0,
      stage: { kind: 'preparing' },
      phaseResults: [],
      tasks: [],
      project: { origin: null, base: null, head: null, overview: '', setup: null },
      baseline: null,
      leftOut: [],
      ...initialEvidence(),
      earlierGaps: [],
      retry: null,
      delivery: undelivered(),
      steering: [],
      steeringHeard: 0,
      toldOfUncovered: false,
      webhooks: [],
      webhookError: null,
      ...inherited,
    },
    now,
  );
  change.say('user', currentPhase(change.state).agent, 'input', job.brief.idea, { event: 'job_posted' });
  if (inherited.retry) announceRetry(change, inherited.retry);
  if (job.brief.pipeline.agents.some(({ mcp }) => mcp.length > 0)) change.state.mcpTools = null;
  if (job.brief.sources.length === 0) startBuild(change);
  settle(change, change.state);
  return change;
}

function announceRetry(change: BuildChange, { id, verifiesFirst }: Retry): void {
  const start = verifiesFirst ? 'the checks' : `the phase ${currentPhase(change.state).name}`;
  change.announce(`This job retries ${id}, starting with ${start}.`, { event: 'retried' });
  for (const text of change.state.steering) change.say('user', 'pipeline', 'feedback', text);
}

type NewConversation = Pick<
  ConversationState,
  'id' | 'owner' | 'budget' | 'agent' | 'folder' | 'folderTitle'
>;

export function createConversation(given: NewConversation, firstMessage: string | undefined, now: number) {
  const unused = { title: '', pendingAction: null, answer: null, failure: null, undo: null };
  const change = new Change<ConversationState>(
    { ...blank(now), ...given, ...unused, kind: 'conversation' },
    now,
  );
  addRun(change, CONVERSATION_LANE, given.agent.name, null);
  change.announce(`Conversation with ${given.agent.name} started.`, { event: 'conversation_started' });
  if (firstMessage !== undefined) applyConversationCommand(change, { type: 'say', text: firstMessage });
  return change;
}

function blank(now: number): Omit<JobState, 'kind' | 'id' | 'owner' | 'budget'> {
  return {
    format: STORED_FORMAT,
    mcpTools: [],
    createdAt: now,
    updatedAt: now,
    seq: 0,
    queueRank: null,
    epochs: {},
    cancels: 0,
    runs: {},
    inputs: [],
    decisions: {},
    spend: {},
    pause: null,
    ending: null,
    archive: 'due',
  };
}
