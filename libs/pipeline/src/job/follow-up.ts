import { FIRST_EARLIER_CHECK, mergeSetups, type Inheritance } from '@crewline/contracts';
import { undelivered } from '../delivery/delivery-state.ts';
import { activeChecks } from '../gate/checks.ts';
import { statedGaps } from '../gate/remarks.ts';
import { paragraphs } from '../phases/prompt-parts.ts';
import type { Brief, Parent } from './brief.ts';
import type { BuildChange } from './change.ts';
import { createJob, type NewJob } from './create-job.ts';
import { documentOf, hasUncheckedWork, originOf, parentOf, threadOf } from './lookups.ts';
import type { BuildState } from './state.ts';

/** A follow-up keeps its parent's code, PRD, checks, set-up, repository and protected files. */
export function createFollowUp(job: NewJob, parent: BuildState, now: number): BuildChange {
  return createJob({ ...job, brief: briefAfter(job.brief, parent) }, now, {
    thread: threadOf(parent),
    delivery: deliveryAfter(parent),
    earlierGaps: statedGaps(parent),
  });
}

function briefAfter(brief: Brief, parent: BuildState): Brief {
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
    // If the parent left no code, its own parent's idea would be lost, so that is passed on too.
    idea: paragraphs(!parent.project.head && parentOf(parent)?.idea, parent.brief.idea),
    failure: parent.ending?.reason?.message,
    prd: documentOf(parent, 'lists-requirements') ?? parentOf(parent)?.prd ?? '',
    checks: [...checks.values()],
    inheritance: inheritanceFrom(parent),
  };
  const protect = [...new Set([...parent.brief.protect, ...brief.protect])];
  return {
    ...brief,
    check,
    protect,
    issue: brief.issue ?? parent.brief.issue,
    repository: brief.repository ?? parent.brief.repository,
    setup: mergeSetups(parent.baseline?.found, parent.brief.setup, brief.setup),
    sources: [source, ...brief.sources],
  };
}

function inheritanceFrom(parent: BuildState): Inheritance {
  const { status, failing, regressions, retired } = parent.verification;
  const earlier = parentOf(parent)?.inheritance;
  // A parent that failed passes on the failing and weakened tests that it had inherited.
  const unsettled = status === 'passed' || status === 'none' ? undefined : earlier;
  const weakened = [
    ...retired.flatMap(({ test, isAllowed, isProjects }) => (isProjects && !isAllowed ? test : [])),
    ...(unsettled?.weakened ?? []),
  ];
  return {
    origin: originOf(parent),
    failing: [...new Set([...failing, ...regressions, ...(unsettled?.failing ?? [])])],
    weakened: [...new Set(weakened)],
    wasVerified: status === 'passed',
    unchecked: hasUncheckedWork(parent) ? parent.id : (earlier?.unchecked ?? null),
  };
}

/** What the parent has not pushed goes out with the next job's own work. */
export function deliveryAfter({ delivery, project }: BuildState): BuildState['delivery'] {
  const { pushed, earlier, fork, upstream } = delivery;
  return {
    ...undelivered(),
    ...(pushed
      ? { earlier: pushed, fork: project.head, upstream: pushed.commit }
      : { earlier, fork, upstream }),
  };
}
