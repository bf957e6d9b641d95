// What people and agents are told about the baseline.
import { describeSuite, oneLine, PROJECT_FILE, type Baseline, type SuiteSummary } from '@crewline/contracts';
import type { BuildState } from '../job/state.ts';
import { lines, tagged } from '../phases/prompt-parts.ts';

export function describeSuites(suites: SuiteSummary[]): string {
  const sentences = suites.map((suite) => `${oneLine(suite.command, 80)}: ${describeSuite(suite)}.`);
  return sentences.length > 0
    ? `Before this job, ${sentences.join(' ')}`
    : 'The project is installed. It has no suite.';
}

export function redTestsNote({ suites, problem }: Baseline): string | null {
  if (problem)
    return `${problem}\nThat is not yours to fix unless the idea asks for it, and no workaround belongs in the project.`;
  const red = suites.filter(({ status }) => status === 'failed');
  if (red.length === 0) return null;
  return lines(
    describeSuites(red),
    ...red.map(({ output }) => output && tagged('output', output)),
    'Leave what already fails, unless the idea is about it. Run single tests instead, since a failing command holds up task_complete.',
  );
}

/** For the first message of an agent that plans or builds. */
export function environmentNote({ baseline }: BuildState): string | null {
  if (!baseline) return null;
  const { install, build, test } = baseline.commands;
  const note = lines(
    install.length > 0 &&
      !baseline.isInstallBroken &&
      "Every task's folder has the project's dependencies installed.",
    build.length > 0 && `It is built with: ${build.join(' && ')}`,
    test.length > 0 && `Its tests, of which none may break, run with: ${test.join(' && ')}`,
    baseline.stage === 'taken' && redTestsNote(baseline),
  );
  return note || null;
}

export function setupBriefing({ brief, project }: BuildState, details: string): string {
  return [
    `This project's suite does not start in a clean checkout:\n${details}`,
    `<existing_code>\n${project.overview}\n</existing_code>`,
    `Find commands that run it, and write them into ${PROJECT_FILE}. Others will then do this, so do not:\n<idea>\n${brief.idea}\n</idea>`,
  ].join('\n\n');
}

export function rejectionNote(objection: string): string {
  return `${PROJECT_FILE} was not accepted. ${objection}\n\nChange it and call task_complete, or delete it if nothing can work.`;
}
