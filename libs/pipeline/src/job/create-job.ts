import { FIRST_EARLIER_CHECK, mergeSetups, STORED_FORMAT, type Inheritance } from '@crewline/contracts';
import { applyConversationCommand } from '../conversation/conversation.ts';
import { activeChecks } from '../gate/checks.ts';
import { enterPhase } from '../phases/phases.ts';
import { addRun } from '../runs/runs.ts';
import { beforeAnyEvidence } from './blank-state.ts';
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
      ...beforeAnyEvidence(),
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
  const check = brief.check ?? parent.brief.check;
  const checks = new Map<string, Parent['checks'][number]>();
  for (const { source, task, command, requirements } of activeChecks(parent)) {
    const isUsers = source === 'user' || (source === 'earlier' && task === null);
    if (isUsers && command === check) continue;
    const earlier = checks.get(command) ?? {
      number: isUsers ? null : FIRST_EARLIER_CHECK + checks.size,
      command,
      proves: [],
    };
    earlier.proves.push(...requirements);
    checks.set(command, earlier);
  }
  const source: Parent = {
    kind: 'parent',
    id: parent.id,
    commit: parent.project.head,
    idea: parent.brief.idea,
    prd: documentOf(parent, 'lists-requirements') ?? parentOf(parent)?.prd ?? '',
    checks: [...checks.values()],
    inheritance: inheritanceFrom(parent),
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

function inheritanceFrom(parent: BuildState): Inheritance {
  const { status, failing, regressions, retired } = parent.verification;
  const earlier = parentOf(parent)?.inheritance;
  // A job that failed never got as far as settling what it owed.
  const unsettled = status === 'passed' || status === 'none' ? undefined : earlier;
  const weakened = [
    ...retired.flatMap(({ test, isAllowed, isProjects }) => (isProjects && !isAllowed ? test : [])),
    ...(unsettled?.weakened ?? []),
  ];
  return {
    origin: earlier ? earlier.origin : parent.project.base,
    failing: [...new Set([...failing, ...regressions, ...(unsettled?.failing ?? [])])],
    weakened: [...new Set(weakened)],
    wasVerified: status === 'passed',
  };
}
