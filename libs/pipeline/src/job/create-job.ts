import { FIRST_EARLIER_CHECK, mergeSetups, STORED_FORMAT } from '@crewline/contracts';
import { applyConversationCommand } from '../conversation/conversation.ts';
import { activeChecks } from '../gate/checks.ts';
import { traceRequirements } from '../gate/requirements.ts';
import { enterPhase } from '../phases/phases.ts';
import { addRun } from '../runs/runs.ts';
import { Change, type BuildChange } from './change.ts';
import { CONVERSATION_LANE, currentPhase, documentOf, parentOf } from './lookups.ts';
import { settle } from './settle.ts';
import type { Brief, BuildState, ConversationState, JobState, Parent } from './state.ts';

type NewJob = Pick<BuildState, 'id' | 'owner' | 'brief' | 'budget' | 'queueRank'>;

export function createJob(job: NewJob, now: number): BuildChange {
  const change = new Change<BuildState>(
    {
      ...blank(now),
      ...job,
      kind: 'build',
      phaseIndex: 0,
      stage: { kind: 'preparing' },
      phaseResults: [],
      tasks: [],
      project: { base: null, head: null, overview: '', setup: null },
      baseline: null,
      leftOut: [],
      verification: {
        status: 'pending',
        commit: null,
        results: [],
        regressions: [],
        gaps: [],
        repairs: 0,
        howToRun: [],
      },
      steering: [],
      steeringHeard: 0,
      toldOfUncovered: false,
      webhooks: [],
      webhookError: null,
    },
    now,
  );
  change.say('user', currentPhase(change.state).agent, 'input', job.brief.idea, { event: 'job_posted' });
  if (job.brief.pipeline.agents.some(({ mcp }) => mcp.length > 0)) change.state.mcpTools = null;
  if (job.brief.sources.length === 0) enterPhase(change, 0);
  settle(change, change.state);
  return change;
}

type NewConversation = Pick<ConversationState, 'id' | 'owner' | 'budget' | 'agent' | 'folder'>;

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

/** A follow-up keeps its parent's code, PRD, checks, set-up and protected files. */
export function followUp(brief: Brief, parent: BuildState): Brief {
  const checked = traceRequirements(parent)
    .filter(({ status }) => status === 'checked')
    .map(({ id }) => id);
  const check = brief.check ?? parent.brief.check;
  const checks = new Map<string, Parent['checks'][number]>();
  for (const { task, command, requirements, proven } of activeChecks(parent)) {
    if (task === null && command === check) continue;
    const earlier = checks.get(command) ?? {
      number: task === null ? null : FIRST_EARLIER_CHECK + checks.size,
      command,
      proves: [],
    };
    if (proven) earlier.proves.push(...requirements.filter((id) => checked.includes(id)));
    checks.set(command, earlier);
  }
  const source: Parent = {
    kind: 'parent',
    id: parent.id,
    commit: parent.project.head,
    idea: parent.brief.idea,
    prd: documentOf(parent, 'lists-requirements') ?? parentOf(parent)?.prd ?? '',
    checks: [...checks.values()],
  };
  const protect = [...new Set([...parent.brief.protect, ...brief.protect])];
  return {
    ...brief,
    check,
    protect,
    setup: mergeSetups(parent.baseline?.found, parent.brief.setup, brief.setup),
    sources: [source, ...brief.sources],
  };
}
