import type { UndoSummary } from './conversation.ts';
import type { CheckResult } from './evidence.ts';
import type { FinalStatus, Job, JobTask, ShownCall } from './job.ts';
import type { Role } from './pipeline-definition.ts';
import type { Reason, WaitCode } from './reason.ts';
import type { Usage } from './usage.ts';

type Plain =
  | 'job_posted'
  | 'task_started'
  | 'task_conflicted'
  | 'attempt_judged'
  | 'attempt_chosen'
  | 'files_restored'
  | 'files_left_out'
  | 'findings_returned'
  | 'steering_returned'
  | 'verifying'
  | 'retried'
  | 'delivering'
  | 'base_moved'
  | 'rebased'
  | 'pushed'
  | 'proposed'
  | 'evidence_sought'
  | 'tester_started'
  | 'tester_asked'
  | 'tests_collected'
  | 'remarked'
  | 'baseline_started'
  | 'baseline_taken'
  | 'setup_sought'
  | 'said'
  | 'warning'
  | 'compacted'
  | 'conversation_started'
  | 'model_changed'
  | 'model_switched'
  | 'system_changed'
  | 'history_reset'
  | 'compaction_asked'
  | 'history_compacted'
  | 'undo_asked';

/** What a message records, where its type does not say it all. */
export type LogEvent =
  | { event: Plain }
  | { event: 'phase_started'; phase: string }
  | { event: 'input_required'; inputId: string }
  | { event: 'model_called'; model: string; usage: Usage; durationMs: number }
  | { event: WaitCode; remedy?: string; waitMs?: number }
  | { event: 'paused' | 'unanswered'; reason: Reason }
  | { event: 'resumed'; budget: Job['budget'] }
  | { event: 'steered'; runs: string[] }
  | { event: 'hooks_ran'; ok: boolean }
  | ({ event: 'check_ran' } & Omit<CheckResult, 'output'>)
  | { event: 'task_ended'; status: JobTask['status']; commit: string | null }
  | { event: 'repair_started'; round: number }
  | ({ event: 'undone' } & UndoSummary)
  | {
      event: 'job_ended';
      status: FinalStatus;
      reason: Reason | null;
      verification: Job['verification']['status'];
    };

/** What a message without an event may hold: about a document, a task, a question or a tool call. */
interface Details extends Partial<Pick<JobTask, 'title' | 'dependsOn' | 'requirements' | 'check'>> {
  event?: undefined;
  phase?: string;
  role?: Role | null;
  report?: string;
  replaces?: number | null;
  inputId?: string;
  questions?: { question: string; default: string }[];
  calls?: ShownCall[];
  tool?: string;
  callId?: string;
  arguments?: Record<string, unknown>;
  ok?: boolean;
}

/** The run and the task that a message is about. */
export interface Subject {
  run?: string;
  task?: number | null;
}

export type Metadata = Subject & (LogEvent | Details);
