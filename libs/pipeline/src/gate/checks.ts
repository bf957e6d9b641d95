import type { Check } from '@crewline/contracts';
import { parentOf } from '../job/lookups.ts';
import type { BuildState } from '../job/state.ts';

export interface TracedCheck extends Check {
  requirements: string[];
  proven: boolean;
}

/** The checks that the job must pass, beside those that the project itself shows. */
export function activeChecks(state: BuildState): TracedCheck[] {
  const { brief, tasks } = state;
  const retired = tasks.flatMap(({ replaces }) => replaces ?? []);
  const checks: TracedCheck[] = [];
  if (brief.check) {
    checks.push({ source: 'user', task: null, command: brief.check, requirements: [], proven: false });
  }
  // A task that no planner assigned has only the user's check.
  for (const { number, check, requirements, proven } of tasks.filter(({ assignedBy }) => assignedBy)) {
    if (check) checks.push({ source: 'task', task: number, command: check, requirements, proven: !!proven });
  }
  for (const { number, command, proves } of parentOf(state)?.checks ?? []) {
    checks.push({ source: 'earlier', task: number, command, requirements: proves, proven: true });
  }
  return checks.filter(({ task }) => task === null || !retired.includes(task));
}

export function checkOwner({ source, task }: Check): string {
  const owners = {
    user: "the user's check",
    task: `the check of task ${task}`,
    earlier: task === null ? "the user's earlier check" : `earlier check ${task}`,
    project: "the project's own check",
    install: 'installing or building',
    run: 'the run command',
  };
  return owners[source];
}
