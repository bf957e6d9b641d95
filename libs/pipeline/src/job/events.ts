import type { Compaction } from '@crewline/agent';
import type {
  AssistantEntry,
  Baseline,
  BudgetRequest,
  CheckResult,
  ConversationChange,
  FailureCode,
  Findings,
  LeftOut,
  McpTool,
  PauseCode,
  ProjectSetup,
  Reason,
  Reply,
  ShownCall,
  ToolResult,
  UndoSummary,
  Usage,
  WaitCode,
} from '@crewline/contracts';
import type { Pushed } from '../delivery/delivery-state.ts';
import type { OpenCall, Remedy } from '../runs/run-state.ts';

/** What each kind of step reports when it has done its work. */
export interface StepResults {
  turn: TurnEvent;
  tools: { type: 'calls_ran'; results: CallResult[] };
  discover: { type: 'discovered'; tools: McpTool[]; problems: string[] };
  undo: { type: 'undone'; summary: UndoSummary };
  prepare: Prepared | { type: 'refused'; reason: Reason<FailureCode> };
  baseline: BaselineEvent;
  hooks: { type: 'hooks_ran'; head: string | null; failure: string | null };
  'prepare-task': { type: 'task_prepared'; base: string | null; installProblem: CheckResult | null };
  check: { type: 'task_checked' } & CheckedTask;
  judge: { type: 'attempt_judged'; findings: Findings; changedLines: number };
  merge:
    | ({ type: 'task_merged' } & MergedTask)
    | { type: 'task_conflicted'; base: string | null; files: string[]; details: string };
  'prepare-tester': { type: 'tester_prepared' };
  /** `snapshot` is null while the tester has no file. `dropped` is what it wrote and may not deliver. */
  'collect-tests': { type: 'tests_collected'; snapshot: string | null; files: string[]; dropped: string[] };
  verify: { type: 'verified' } & Verified;
  deliver:
    | { type: 'pushed'; pushed: Pushed }
    | { type: 'proposed'; number: number; url: string }
    | { type: 'base_moved'; rebase: { upstream: string; base: string; isOwnBranch: boolean } }
    | { type: 'not_delivered'; message: string; isTemporary: boolean; retryAfterMs: number | null };
  rebase: Rebased | { type: 'rebase_conflicted'; files: string[] };
  finalise: { type: 'finalised' };
  delete: { type: 'deleted' };
  webhook: { type: 'webhook_tried'; error: string | null; mayRetry: boolean };
}

export type StepEvent<Kind extends keyof StepResults = keyof StepResults> = StepResults[Kind] | AnyStepEvent;

type AnyStepEvent =
  /** Nothing happened; the work is still wanted, under a new id. */
  | { type: 'yielded' }
  | { type: 'paused'; reason: Reason<PauseCode> }
  /** `results` are those of the calls that ran before the first of these. */
  | { type: 'confirmation_needed'; calls: ShownCall[]; results?: CallResult[] }
  | { type: 'crashed'; message: string };

/** What a starting commit says about how it is installed and tested. */
export interface Survey {
  setup: ProjectSetup | null;
  /** Null if there is nothing to take a baseline of. */
  commands: Baseline['commands'] | null;
}

export interface Prepared extends Survey {
  type: 'prepared';
  base: string | null;
  /** The commit that was fetched, if one was. */
  upstream?: string;
  overview: string;
  warnings: string[];
  leftOut: LeftOut[];
}

export interface Rebased extends Survey {
  type: 'rebased';
  /** The new commit for each old one. */
  moved: Record<string, string>;
  testerSnapshot: string | null;
  /** The new head with the job's tests as they were before a coder resolved the conflicts, if those differ. */
  withEarlierTests: string | null;
}

export type TurnEvent =
  /** `heard` is what the model was told beyond the stored history: the first `inboxTaken` of it, steering. */
  | { type: 'replied'; reply: AssistantEntry; heard: string[]; inboxTaken: number; blindModel?: string }
  | { type: 'model_switched'; isOnFallback: boolean; message: string }
  | { type: 'compacted'; compaction: Compaction }
  | { type: 'held'; reason: Reason<WaitCode>; waitMs: number }
  | { type: 'setback'; remedy: Remedy; message: string; waitMs: number; note?: string; windowTokens?: number }
  | { type: 'run_failed'; reason: Reason<FailureCode> };

export type BaselineEvent =
  /** `isProven` says that a suite has started with the very same install before. */
  | { type: 'installed'; warnings: string[]; isProven: boolean }
  | ({ type: 'baseline_taken' } & Omit<Baseline, 'problem'>)
  /** `details` are for the agent that looks for other commands, if `maySeek`. */
  | ({
      type: 'not_started';
      isInstall: boolean;
      problem: string;
      details: string;
      maySeek: boolean;
      warnings: string[];
    } & Pick<Baseline, 'commands' | 'suites'>)
  /** With no objection, the agent has proposed nothing. */
  | { type: 'setup_rejected'; objection: string | null };

export type CallResult = ToolResult & { callId: string };
export interface CheckedTask {
  /** Null when the task has changed no file. */
  snapshot: string | null;
  result: CheckResult | null;
  restored: string[];
  /** In the folder but not in the commit. */
  ignored: string[];
  /** Those of them that someone might miss. */
  leftOut: LeftOut[];
  /** Files that still hold conflict markers. */
  unresolved: string[];
}

export interface MergedTask {
  commit: string | null;
  files: string[];
  changedCode: boolean;
  changedTests: string[];
}

export interface Verified {
  /** Null if the job has changed no file. */
  commit: string | null;
  findings: Findings;
}

/** What a step may commit on its way, without ending. */
export type ProgressEvent =
  | { type: 'taken_up' }
  /** The results so far, and the command that is about to start. */
  | { type: 'call_starting'; results: CallResult[]; callId: string; from: OpenCall['status'] };

/** One model call. It counts even when its step turns out to be stale. */
export interface CallSpend {
  runId: string;
  model: string;
  usage: Usage;
  durationMs: number;
  warning?: string;
}

export type ConversationCommand =
  | { type: 'say'; text: string }
  | { type: 'change'; change: ConversationChange }
  | { type: 'undo' };

export type UserCommand =
  | { type: 'reply'; reply: Reply }
  /** With `isOnce`, a note that the job already has changes nothing. */
  | { type: 'steer'; text: string; isOnce?: boolean }
  | ConversationCommand
  | { type: 'pause' }
  | { type: 'resume'; budget?: BudgetRequest }
  | { type: 'cancel' }
  | { type: 'delete' };

/** A user's command that the job's state does not allow. */
export class Refusal extends Error {
  constructor(
    readonly code:
      | 'nothing_waiting'
      | 'stale_input'
      | 'wrong_reply'
      | 'job_finished'
      | 'job_not_finished'
      | 'conversation_busy'
      | 'nothing_to_undo'
      | 'nothing_to_retry'
      | 'nobody_listening'
      | 'limit_reached',
    message: string,
  ) {
    super(message);
  }
}
