import { FIRST_EARLIER_CHECK } from '@crewline/contracts';
import { applyChatCommand } from '../conversation/conversation.ts';
import { activeChecks } from '../gate/checks.ts';
import { traceRequirements } from '../gate/requirements.ts';
import { enterPhase } from '../phases/phases.ts';
import { addRun } from '../runs/runs.ts';
import { Change } from './change.ts';
import { beganFromCode, CHAT_LANE, currentPhase, documentBy } from './lookups.ts';
import { settle } from './settle.ts';
import type { Brief, Chat, EarlierCheck, JobState } from './state.ts';

export type NewJob = Pick<JobState, 'id' | 'owner' | 'brief' | 'budget' | 'queueRank'>;

export function createJob(job: NewJob, now: number): Change {
  const change = begin(job, now);
  change.say('user', currentPhase(change.state).agent, 'input', job.brief.idea, { event: 'job_posted' });
  if (job.brief.pipeline.agents.some(({ mcp }) => mcp.length > 0)) change.state.mcpTools = null;
  if (!beganFromCode(change.state)) enterPhase(change, 0);
  return settle(change, change.state);
}

export type NewConversation = Pick<JobState, 'id' | 'owner' | 'budget'> & Pick<Chat, 'agent' | 'folder'>;

const NO_BRIEF: Brief = {
  idea: '',
  approval: 'required',
  check: null,
  protect: [],
  pipeline: { name: '', phases: [], agents: [] },
  parent: null,
  uploadId: null,
  inlineFilesId: null,
  webhook: null,
};

export function createConversation(
  { agent, folder, ...job }: NewConversation,
  firstMessage: string | undefined,
  now: number,
): Change {
  const change = begin({ ...job, brief: NO_BRIEF, queueRank: null }, now);
  change.state.stage = { kind: 'running' };
  change.state.chat = { title: '', agent, folder, errand: null, answer: null, failure: null, undo: null };
  addRun(change, CHAT_LANE, agent.name, null);
  change.announce('conversation_started', `Conversation with ${agent.name} started.`);
  if (firstMessage !== undefined) applyChatCommand(change, { type: 'say', text: firstMessage });
  return change;
}

function begin(job: NewJob, now: number): Change {
  return new Change(
    {
      ...job,
      chat: null,
      mcpTools: [],
      createdAt: now,
      updatedAt: now,
      seq: 0,
      epochs: {},
      cancels: 0,
      notices: [],
      noticeError: null,
      phaseIndex: 0,
      stage: { kind: 'preparing' },
      documents: [],
      runs: {},
      tasks: [],
      project: { base: null, head: null, overview: '' },
      verification: { status: 'pending', commit: null, results: [], repairs: 0, howToRun: [] },
      inputs: [],
      decisions: {},
      steering: [],
      steeringHeard: 0,
      leftOut: [],
      toldOfUncovered: false,
      spend: {},
      pause: null,
      ending: null,
      archive: 'due',
    },
    now,
  );
}

/** A follow-up keeps its parent's code, PRD, checks and protected files. */
export function followUp(brief: Brief, parent: JobState): Brief {
  const checked = traceRequirements(parent)
    .filter(({ status }) => status === 'checked')
    .map(({ id }) => id);
  const check = brief.check ?? parent.brief.check;
  const checks = new Map<string, EarlierCheck>();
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
  return {
    ...brief,
    check,
    protect: [...new Set([...parent.brief.protect, ...brief.protect])],
    parent: {
      id: parent.id,
      commit: parent.project.head,
      idea: parent.brief.idea,
      prd: documentBy(parent, 'prd') ?? parent.brief.parent?.prd ?? '',
      checks: [...checks.values()],
    },
  };
}
