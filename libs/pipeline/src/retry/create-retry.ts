// A retry is a new job on the first one's starting commit. So it has the same baseline, and answers for all the work.
import { FIRST_EARLIER_CHECK, mergeSetups, type RetryRequest } from '@crewline/contracts';
import { earlierFailures, givenChecks } from '../gate/checks.ts';
import { builderGaps } from '../gate/remarks.ts';
import { unfixedTask } from '../gate/shortfall.ts';
import { initialEvidence } from '../job/blank-state.ts';
import type { Brief, Retried } from '../job/brief.ts';
import type { BuildChange } from '../job/change.ts';
import { createJob, type NewJob } from '../job/create-job.ts';
import { Refusal } from '../job/events.ts';
import { deliveryAfter } from '../job/follow-up.ts';
import {
  codersHead,
  earlierChecksOf,
  isDelivering,
  isTaskLane,
  retriedIn,
  TESTER_LANE,
  threadOf,
} from '../job/lookups.ts';
import type { BuildState, Retry } from '../job/state.ts';
import { withoutPhasesFrom } from './resume.ts';
import { retryNote } from './retry-text.ts';

type RetryOptions = Pick<RetryRequest, 'feedback' | 'check' | 'setup' | 'test' | 'attempts'> &
  Pick<Brief, 'deliver'> & { fromIndex?: number };

export function createRetry(
  job: Omit<NewJob, 'brief'>,
  earlier: BuildState,
  options: RetryOptions,
  now: number,
): BuildChange {
  requireRetryable(earlier, options);
  const { brief, phaseIndex, stage, ending } = earlier;
  // A retry that ended before it had copied its code still points at the code of the job before it.
  const uncopied = stage.kind === 'preparing' ? retriedIn(brief) : undefined;
  const { origin, base } = uncopied ?? earlier.project;
  const { feedback, check, setup, test, fromIndex } = options;
  const builder = brief.pipeline.phases.findLastIndex(({ role }) => role === 'plans' || role === 'builds');
  const buildsAt = builder < 0 ? phaseIndex : builder;
  const keepsWork = fromIndex === undefined || fromIndex > buildsAt;
  const hasNewCommand = [check, setup, test].some((command) => command !== undefined);
  const mayBeRight =
    isDelivering(earlier) || (stage.kind === 'verifying' && (hasNewCommand || ending?.status !== 'failed'));
  const latest = uncopied?.head ?? codersHead(earlier);
  const verifiesFirst = mayBeRight && !feedback && fromIndex === undefined && latest !== base;
  const startsAt = fromIndex ?? (verifiesFirst ? phaseIndex : Math.min(phaseIndex, buildsAt));

  const head = keepsWork ? latest : (earlier.phaseResults[startsAt - 1]?.commit ?? base);
  const work = keepsWork ? workOf(earlier, head) : withoutWork(earlier);
  const steering = [...earlier.steering, ...(feedback ? [feedback] : [])];
  const inherited = {
    ...work,
    ...withoutPhasesFrom({ ...earlier, ...work }, verifiesFirst ? Infinity : startsAt),
    phaseIndex: startsAt,
    thread: threadOf(earlier),
    delivery: deliveryAfter(earlier),
    steering,
    steeringHeard: verifiesFirst ? earlier.steeringHeard : 0,
    earlierGaps: keepsWork ? gapsLeftBy(earlier) : earlier.earlierGaps,
    retry: {
      id: earlier.id,
      hasWork: keepsWork && head !== base,
      note: retryNote(earlier, ending?.reason?.message ?? null, keepsWork),
      checks: keepsWork ? checksOf(earlier) : earlierChecksOf({ ...earlier, retry: null }),
      resumesAt: verifiesFirst || startsAt > buildsAt ? buildsAt : null,
      verifiesFirst,
      onlyDelivers: verifiesFirst && !hasNewCommand && addsDelivery(earlier, options),
    },
  };
  const retried: Brief = {
    ...brief,
    check: check === undefined ? brief.check : check,
    attempts: options.attempts ?? brief.attempts,
    deliver: options.deliver,
    trigger: null,
    setup: mergeSetups(earlier.baseline?.found, {
      ...brief.setup,
      ...(setup !== undefined && { setup: setup ?? undefined }),
      ...(test !== undefined && { test: test ?? undefined }),
    }),
    credentials: null,
    sources:
      stage.kind === 'preparing' && !uncopied
        ? brief.sources
        : sourcesOf(brief, { id: uncopied?.id ?? earlier.id, origin, base, head }, inherited),
  };
  return createJob({ ...job, brief: retried }, now, inherited);
}

function addsDelivery({ ending, brief }: BuildState, { deliver }: RetryOptions): boolean {
  return ending?.status === 'succeeded' && !!deliver && deliver.type !== brief.deliver?.type;
}

function requireRetryable(earlier: BuildState, options: RetryOptions): void {
  const [{ ending, verification, phaseIndex, brief }, { fromIndex }] = [earlier, options];
  if (!ending)
    throw new Refusal('job_not_finished', 'The job has not ended. Steer it, resume it, or cancel it first.');
  if (
    fromIndex === undefined &&
    !addsDelivery(earlier, options) &&
    ending.status === 'succeeded' &&
    verification.status === 'passed'
  )
    throw new Refusal(
      'nothing_to_retry',
      'The job is verified. Post a follow-up, ask for its delivery, or name a phase to start again from.',
    );
  if (fromIndex !== undefined && fromIndex > phaseIndex)
    throw new Refusal(
      'nothing_to_retry',
      `The job got no further than the phase ${brief.pipeline.phases[phaseIndex]?.name}.`,
    );
}

type Inherited = Pick<BuildState, 'tester' | 'addedChecks' | 'testEdits' | 'remarks' | 'gate'>;

function workOf(earlier: BuildState, head: string | null): Inherited {
  const { tester, addedChecks, testEdits, remarks, gate } = earlier;
  const { corrected, corrections, owed } = gate;
  const assumptions = Object.entries(remarks).flatMap(([key, said]) =>
    isTaskLane(key) ? said.assumptions : [],
  );
  return {
    tester: tester && { ...tester, stage: 'resting', request: 'tests' },
    addedChecks: addedChecks.map((check) => ({ ...check, task: null, lane: undefined })),
    testEdits,
    remarks: {
      ...Object.fromEntries(Object.entries(remarks).filter(([key]) => !isTaskLane(key))),
      retried: { assumptions: [...(remarks.retried?.assumptions ?? []), ...assumptions], gaps: [] },
    },
    gate: { ...initialEvidence().gate, ...earlierFailures(earlier, head), corrected, corrections, owed },
  };
}

function withoutWork({ remarks }: BuildState): Inherited {
  const kept = Object.entries(remarks).filter(
    ([key]) => !isTaskLane(key) && key !== TESTER_LANE && key !== 'retried',
  );
  return { ...initialEvidence(), remarks: Object.fromEntries(kept) };
}

function gapsLeftBy(earlier: BuildState): string[] {
  const task = unfixedTask(earlier);
  const isUnfinished = task && task.problem?.code !== 'checks_failed';
  return [...builderGaps(earlier), ...(isUnfinished ? [`This was not finished: ${task.title}`] : [])];
}

function checksOf(earlier: BuildState): Retry['checks'] {
  return givenChecks(earlier)
    .filter(({ source }) => source === 'task' || source === 'earlier')
    .map(({ source, task, command, requirements, replacedBy }, index) => ({
      number: task === null ? null : FIRST_EARLIER_CHECK + index,
      command,
      proves: requirements,
      isOwn: source === 'task',
      isReplaced: replacedBy !== null,
    }));
}

function sourcesOf(
  { sources }: Brief,
  code: Omit<Retried, 'kind' | 'commits'>,
  { delivery, tester, testEdits, phaseResults }: Inherited & Pick<BuildState, 'delivery' | 'phaseResults'>,
): Brief['sources'] {
  const commits = [
    code.head,
    code.base,
    code.origin,
    delivery.fork,
    tester?.base,
    tester?.snapshot,
    ...testEdits.flatMap(({ before, after }) => [before, after]),
    ...phaseResults.map(({ commit }) => commit),
  ].filter((commit) => typeof commit === 'string');
  const parents = sources.filter(({ kind }) => kind === 'parent');
  return commits.length > 0
    ? [...parents, { kind: 'retried', ...code, commits: [...new Set(commits)] }]
    : parents;
}
