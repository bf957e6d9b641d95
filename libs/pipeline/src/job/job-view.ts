import { summariseVerdict, type Job, type JobStatus, type JobTask } from '@crewline/contracts';
import { traceRequirements } from '../gate/checks.ts';
import { assumptionsOf, statedGaps } from '../gate/remarks.ts';
import { viewAttempts } from '../tasks/attempts.ts';
import type { Task } from '../tasks/task-state.ts';
import { stillLeftOut } from './left-out.ts';
import {
  currentPhase,
  hasWorkingTester,
  isEarlyTask,
  isEnded,
  parentOf,
  threadOf,
  totalUsage,
} from './lookups.ts';
import type { BuildState, JobState } from './state.ts';

export function statusOf(state: JobState): JobStatus {
  if (state.ending) return state.ending.status;
  if (state.pause) return 'paused';
  if (state.inputs.length > 0) return 'input_required';
  return state.queueRank === null ? 'running' : 'queued';
}

/** The job as users see it. */
export function viewJob(state: BuildState): Job {
  const { brief, verification } = state;
  const { approval, check, setup, protect, attempts } = brief;
  return {
    id: state.id,
    idea: brief.idea,
    pipeline: brief.pipeline.name,
    phases: brief.pipeline.phases.map(({ name }) => name),
    phase: currentPhase(state).name,
    planningPhase: brief.pipeline.phases.find(({ role }) => role === 'plans')?.name ?? null,
    parent: state.retry?.id ?? parentOf(state)?.id ?? null,
    thread: threadOf(state),
    owner: state.owner,
    options: { approval, check, setup: setup.setup ?? null, test: setup.test ?? null, protect, attempts },
    ...viewDelivery(state),
    status: statusOf(state),
    ...viewCommon(state),
    tasks: state.tasks
      .toSorted((a, b) => Number(isEarlyTask(b)) - Number(isEarlyTask(a)) || a.number - b.number)
      .map(viewTask),
    verification: viewVerification(state),
    baseline: viewBaseline(state),
    leftOut: stillLeftOut(state),
    howToRun: verification.howToRun,
    site: verification.site?.folder ?? null,
    usageByAgent: Object.fromEntries(Object.entries(state.spend).map(([agent, { usage }]) => [agent, usage])),
    webhook: brief.webhook && {
      url: brief.webhook.url,
      pending: state.webhooks.length,
      lastError: state.webhookError,
    },
  };
}

function withoutTesterNote(state: BuildState): string[] {
  const { tester, verification, brief } = state;
  if (tester?.stage === 'resting' && !hasWorkingTester(state))
    return ["The tester delivered nothing, so the coders' own tests are the only evidence."];
  const restsOnCoders =
    !tester &&
    !brief.check &&
    verification.status === 'passed' &&
    verification.evidence.length > 0 &&
    verification.evidence.every(({ by }) => by === 'coder');
  return restsOnCoders
    ? [
        "No tester took part, so the coders' own tests are the only evidence. They miss what a coder overlooked.",
      ]
    : [];
}

function viewVerification(state: BuildState): Job['verification'] {
  const { status, results, regressions, gaps, evidence, retired, unnoticed, mutantsTried, notes } =
    state.verification;
  const verification = {
    status,
    requirements: traceRequirements(state),
    checks: results,
    passing: state.verification.passing,
    failing: state.verification.failing,
    regressions,
    gaps: status === 'passed' ? [] : [...new Set([...gaps, ...statedGaps(state)])],
    assumptions: assumptionsOf(state),
    evidence,
    retired: [...retired, ...state.gate.corrections],
    unnoticed,
    mutantsTried,
    notes: [...notes, ...withoutTesterNote(state)],
  };
  const reason = state.ending?.reason ?? null;
  return { ...verification, summary: summariseVerdict({ status: statusOf(state), reason, verification }) };
}

function viewBaseline({ baseline }: BuildState): Job['baseline'] {
  if (!baseline) return null;
  const { stage, commands, suites, problem, found } = baseline;
  return { status: stage === 'taken' ? 'taken' : 'pending', commands, suites, problem, found };
}

/** What a job and a conversation show alike. */
export function viewCommon(state: JobState) {
  const wait = Object.values(state.runs).find((run) => run.wait)?.wait;
  const retried = state.kind === 'build' && state.delivery.wait;
  const delay = retried ? { code: 'delivery_retry' as const, message: retried.message } : wait?.reason;
  return {
    input: state.inputs[0]?.request ?? null,
    reason: state.ending?.reason ?? state.pause ?? (state.ending ? null : delay) ?? null,
    budget: state.budget,
    usage: totalUsage(state),
    messageCount: state.seq,
    createdAt: new Date(state.createdAt).toISOString(),
    updatedAt: new Date(state.ending?.at ?? state.updatedAt).toISOString(),
  };
}

export function viewTask(task: Task): JobTask {
  const { number, title, stage, dependsOn, requirements, check, commit, usage } = task;
  const status = isEnded(stage) || stage === 'waiting' ? stage : 'running';
  return {
    number,
    title,
    status,
    dependsOn,
    requirements,
    check,
    commit,
    reason: task.problem?.message ?? null,
    checkResult: task.checkResult,
    usage,
    attempts: viewAttempts(task),
  };
}

function viewDelivery({ brief, delivery }: BuildState): Pick<Job, 'repository' | 'deliver' | 'delivery'> {
  const { deliver, repository } = brief;
  const { pushed } = delivery;
  return {
    repository,
    deliver: deliver && { type: deliver.type, branch: deliver.branch, issue: deliver.issue },
    delivery: pushed && { branch: pushed.branch, commit: pushed.commit, url: pushed.url },
  };
}
