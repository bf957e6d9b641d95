import type { Compaction } from '@crewline/agent';
import type {
  AgentDefinition,
  CheckResult,
  FailureCode,
  FinalStatus,
  InputRequest,
  LeftOut,
  McpTool,
  PauseCode,
  Pipeline,
  Reason,
  ShownCall,
  UndoSummary,
  Usage,
  WaitCode,
} from '@crewline/contracts';

/** All that is known about a job, apart from its runs' histories and its log. Times are epoch milliseconds. */
export interface JobState {
  id: string;
  owner: string;
  brief: Brief;
  /** Set if this is a conversation: a job with no phases and one run, which ends only when it is deleted. */
  chat: Chat | null;
  /** The tools of the MCP servers that its agents use. Null until an executor has asked for them. */
  mcpTools: McpTool[] | null;
  createdAt: number;
  updatedAt: number;
  /** The `seq` of the last message. */
  seq: number;
  /** Null once a worker has taken the job up; until then, its place among its owner's queued jobs. */
  queueRank: number | null;
  /** How many steps each lane has finished. Part of a step's id, so that no id is wanted twice. */
  epochs: Record<string, number>;
  /** Raised to abort the steps that are in flight. */
  cancels: number;

  phaseIndex: number;
  stage: JobStage;
  /** Each finished phase's result, in the order of the phases. */
  documents: string[];
  runs: Record<string, Run>;
  tasks: Task[];
  project: Project;
  verification: Verification;

  inputs: OpenInput[];
  /** A person's answer to a confirmation, kept until its lane's step has used it. */
  decisions: Record<string, Decision>;
  steering: string[];
  /** How many of those corrections an agent that can change the code has heard. */
  steeringHeard: number;
  /** What is not in the code: of the upload, with a null task, and of each task's work. */
  leftOut: (LeftOut & { task: number | null })[];
  toldOfUncovered: boolean;

  budget: { tokens: number; usd: number | null };
  spend: Record<string, { usage: Usage; modelMs: number }>;
  pause: Reason<PauseCode> | null;
  ending: { status: FinalStatus; reason: Reason<FailureCode> | null; at: number } | null;
  /** An archived job's keys expire. One whose archive could not be written stays in Redis. */
  archive: 'due' | 'written' | 'failed' | 'deleting' | 'deleted';
  /** Webhooks that have not been delivered yet, and why the latest attempt failed. */
  notices: Notice[];
  noticeError: string | null;
}

/** What the user asked for. It never changes. */
export interface Brief {
  idea: string;
  approval: 'required' | 'auto';
  check: string | null;
  protect: string[];
  pipeline: Pipeline;
  /** Existing code, laid down in this order: the parent's, an upload, inline files. */
  parent: Parent | null;
  uploadId: string | null;
  inlineFilesId: string | null;
  /** With a null secret, the operator's signs. */
  webhook: { url: string; secret: string | null } | null;
}

export interface Chat {
  title: string;
  agent: AgentDefinition;
  /** The name of a mounted folder. */
  folder: string | null;
  /** Work that the user asked for, other than an answer. */
  errand: 'compact' | 'undo' | null;
  /** What became of the latest message. */
  answer: string | null;
  failure: Reason<FailureCode> | null;
  undo: UndoSummary | null;
}

export interface Notice {
  lane: string;
  /** The request's JSON. */
  body: string;
  attempts: number;
  notBefore: number;
}

export interface Parent {
  id: string;
  commit: string | null;
  idea: string;
  prd: string;
  checks: EarlierCheck[];
}

export interface EarlierCheck {
  /** Null for a user's check, which no model can retire. */
  number: number | null;
  command: string;
  /** The requirements that it proved in the parent. */
  proves: string[];
}

export type JobStage =
  | { kind: 'preparing' }
  | { kind: 'hooks'; when: 'before' | 'after' }
  | { kind: 'running' }
  | { kind: 'approval' }
  /** The code is being mended after a phase's findings, or after failed checks. */
  | { kind: 'amending' }
  | { kind: 'verifying' }
  | { kind: 'repairing' };

export interface Project {
  /** The commit that the job began from, and the latest one on main. Null stands for no files. */
  base: string | null;
  head: string | null;
  /** A compact map of the existing code, with its AGENTS.md. */
  overview: string;
}

export interface Run {
  id: string;
  agent: string;
  task: number | null;
  /** `thinking` needs a model call, `calling` needs results, `idle` needs nothing until it is spoken to. */
  stage: 'thinking' | 'calling' | 'idle';
  /** Turns since the run was last given work; the turn limit applies to these. */
  turns: number;
  historyLength: number;
  /** Where the latest reply is in the history, and how its calls stand. */
  replyIndex: number;
  calls: OpenCall[];
  /** The result that `task_complete` offers, while the calls beside it are open. */
  offeredResult: string | null;
  inbox: string[];
  compaction: Compaction;
  /** Set when the endpoint refused a request that should have fitted. */
  windowTokens: number | null;
  /** Failed model calls since the last good one, by remedy. */
  setbacks: Partial<Record<Remedy, number>>;
  wait: { reason: Reason<WaitCode>; until: number } | null;
}

export type Remedy = 'wait' | 'shrink' | 'adapt' | 'correct' | 'resend';

export interface OpenCall {
  id: string;
  name: string;
  /** `pending` and `started` are the executor's; `waiting` is for a person, a task or the other calls. */
  status: 'pending' | 'started' | 'waiting' | 'succeeded' | 'failed';
}

export interface Task {
  number: number;
  title: string;
  description: string;
  dependsOn: number[];
  requirements: string[];
  check: string | null;
  replaces: number | null;
  agent: string;
  /** Null for the task of a phase whose own agent writes files. */
  assignedBy: { runId: string; replyIndex: number; callId: string } | null;
  stage: TaskStage;
  /** The commit on main that its folder started from, its branch's latest commit, and its commit on main. */
  base: string | null;
  snapshot: string | null;
  commit: string | null;
  /** The coder's last word. */
  result: string;
  checkResult: CheckResult | null;
  failedChecks: number;
  conflictRounds: number;
  conflicts: string[];
  /** Whether its check fails without its code. Null until that has been tried. */
  proven: boolean | null;
  files: string[];
  changedTests: string[];
  restored: string[];
  problem: { code: FailureCode | null; message: string } | null;
  usage: Usage;
}

export const endedStages = ['succeeded', 'failed', 'skipped', 'cancelled'] as const;
export type EndedStage = (typeof endedStages)[number];
/** At most one task of a job is `merging`. */
export type TaskStage = 'waiting' | 'preparing' | 'coding' | 'checking' | 'checked' | 'merging' | EndedStage;

export interface Verification {
  status: 'pending' | 'passed' | 'failed' | 'none';
  commit: string | null;
  results: CheckResult[];
  repairs: number;
  howToRun: string[];
}

export interface OpenInput {
  request: InputRequest;
  lane: string;
  /** The `ask_user` call that waits for the answers. */
  callId: string | null;
}

export interface Decision {
  approved: boolean;
  calls: ShownCall[];
}
