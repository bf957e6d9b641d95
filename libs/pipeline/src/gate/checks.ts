import {
  FIRST_EARLIER_CHECK,
  type AssignedCheck,
  type Check,
  type RequirementVerdict,
  type VerificationPlan,
} from '@crewline/contracts';
import { codersHead, documentOf, earlierChecksOf, originOf, parentOf } from '../job/lookups.ts';
import type { BuildState } from '../job/state.ts';
import { inheritedIds, requirementsOf } from './requirements.ts';

type GivenCheck = AssignedCheck & { replacedBy: VerificationPlan['replaced'][number] | null };

export function givenChecks(state: BuildState): GivenCheck[] {
  const { brief, tasks, addedChecks } = state;
  const inherited = inheritedIds(state);
  const planned = (check: AssignedCheck, wasReplaced = false): GivenCheck => {
    const successor = tasks.find(({ replaces }) => replaces !== null && replaces === check.task);
    const isRetired = check.source === 'earlier' && brief.retire.some((part) => check.command.includes(part));
    const reason = successor
      ? `task ${successor.number} replaced this check, which fails`
      : 'this check fails';
    return {
      ...check,
      replacedBy: successor || isRetired || wasReplaced ? { ...check, by: 'planner', reason } : null,
    };
  };
  return [
    ...(brief.check ? [planned({ source: 'user', task: null, command: brief.check, requirements: [] })] : []),
    // A task that no planner assigned has only the user's check.
    ...tasks.flatMap(({ number: task, check: command, requirements, assignedBy }) =>
      command && assignedBy ? planned({ source: 'task', task, command, requirements }) : [],
    ),
    ...earlierChecksOf(state).map(({ number: task, command, proves, isOwn, isReplaced }) =>
      planned(
        {
          source: isOwn ? 'task' : 'earlier',
          task,
          command,
          requirements: proves.filter((id) => isOwn || inherited.includes(id)),
        },
        isReplaced,
      ),
    ),
    // What the tester replaces is a correction, and is recorded as one.
    ...addedChecks
      .filter(({ source, isReplaced }) => source === 'coder' || !isReplaced)
      .map(({ source, task, command, requirement, isReplaced }): GivenCheck => {
        const reason = 'another check took the place of this one, which fails';
        const replacedBy = isReplaced ? { source, task, command, by: 'coder' as const, reason } : null;
        return { source, task, command, requirements: [requirement], replacedBy };
      }),
  ];
}

/** The checks that the job must pass, beside those that the project itself shows. */
export function activeChecks(state: BuildState): AssignedCheck[] {
  return givenChecks(state).flatMap(({ replacedBy, ...check }) => (replacedBy ? [] : check));
}

export function verificationPlan(state: BuildState): VerificationPlan {
  const { brief, tasks, project, gate, verification } = state;
  const inherited = inheritedIds(state);
  const inheritance = parentOf(state)?.inheritance;
  const flaky = tasks.filter(
    ({ isFlaky }, index) =>
      isFlaky && !tasks.slice(index + 1).some(({ isRepair, commit }) => isRepair && commit),
  );
  const hasTriedMutants = verification.head === project.head && verification.mutantsTried > 0;
  return {
    requirements: requirementsOf(state).map((one) => ({ ...one, isInherited: inherited.includes(one.id) })),
    checks: activeChecks(state),
    replaced: givenChecks(state).flatMap(({ replacedBy }) => replacedBy ?? []),
    edits: state.testEdits,
    inheritance: inheritance
      ? { ...inheritance, origin: originOf(state), failing: [...inheritance.failing, ...gate.owed] }
      : null,
    mayRetire: brief.retire,
    corrected: gate.corrected,
    suspects: [
      ...gate.suspects,
      ...tasks.flatMap(({ check, failedSnapshot }) => (check && failedSnapshot ? check : [])),
    ],
    failedHere: [
      ...(gate.failedOn.head === project.head ? gate.failedOn.tests : []),
      ...flaky.flatMap(({ check }) => check ?? []),
    ],
    survivors: hasTriedMutants ? verification.unnoticed : null,
    documents: [
      documentOf(state, 'lists-requirements') ?? [],
      commandsInChecks(state),
      quotedIn(brief.idea),
    ].flat(),
  };
}

const quotedIn = (text: string) => [...text.matchAll(/`([^`\n]+)`/g)].map(([, code = '']) => code);

/** A check that compares a command's output shows how the program is called. */
export function commandsInChecks(state: BuildState): string[] {
  return activeChecks(state).flatMap(({ command }) => /\$\(([^()\n]+)\)/.exec(command)?.[1] ?? []);
}

/** What the gate must remember of this code when it checks it again at `head`, so that one lucky run proves nothing. */
export function earlierFailures(
  state: BuildState,
  head: string | null,
): Pick<BuildState['gate'], 'suspects' | 'failedOn'> {
  const { verification } = state;
  const { suspects, failedHere } = verificationPlan({
    ...state,
    project: { ...state.project, head: codersHead(state) },
  });
  return { suspects, failedOn: { head, tests: [...failedHere, ...verification.flaky] } };
}

export function traceRequirements(state: BuildState): RequirementVerdict[] {
  const checks = activeChecks(state);
  return requirementsOf(state).map(({ id, text }) => ({
    id,
    text,
    tasks: state.tasks.filter((task) => task.requirements.includes(id)).map(({ number }) => number),
    checks: [
      ...new Set(checks.flatMap(({ command, requirements }) => (requirements.includes(id) ? command : []))),
    ],
    ...(state.verification.requirements[id] ?? { status: 'unchecked', evidence: [], missing: null }),
  }));
}

export function checkOwner({ source, task }: Check): string {
  const owners = {
    user: "the user's check",
    task: (task ?? 0) < FIRST_EARLIER_CHECK ? `the check of task ${task}` : `earlier check ${task}`,
    earlier: task === null ? "the user's earlier check" : `earlier check ${task}`,
    project: "the project's own check",
    tester: "the tester's check",
    coder: "a coder's check",
    install: 'installing or building',
    run: 'the run command',
  };
  return owners[source];
}
