// What the pipeline says to agents. Their system prompts are in their services.
import { clipOutput, clipText, fillTemplate, type CheckResult } from '@crewline/contracts';
import { environmentNote } from '../baseline/baseline-text.ts';
import { checkOwner } from '../gate/checks.ts';
import { assumptionsOf, builderGaps, phaseGaps } from '../gate/remarks.ts';
import type { CheckedTask } from '../job/events.ts';
import { currentPhase, documentOf, earlierChecksOf, isEnded, parentOf, taskLane } from '../job/lookups.ts';
import type { BuildState } from '../job/state.ts';
import type { RepairRequest } from '../tasks/own-tasks.ts';
import type { Task } from '../tasks/task-state.ts';
import { lines, paragraphs, listPaths, tagged, type Part } from './prompt-parts.ts';

const OUTPUT_CHARACTERS = 3_000;
const FINAL_OUTPUT_CHARACTERS = 12_000;

/** The current phase's template, filled in. */
export function phaseRequest(state: BuildState): string {
  const { brief, phaseResults, phaseIndex } = state;
  const { prompt, repair } = currentPhase(state);
  const values = new Map([
    ...brief.pipeline.phases
      .slice(0, phaseIndex)
      .map(({ name }, index) => [name, phaseResults[index]?.document ?? ''] as const),
    ['user_input', brief.idea],
    ['previous_output', phaseResults[phaseIndex - 1]?.document ?? ''],
  ]);
  return paragraphs(
    fillTemplate(prompt, values),
    repair &&
      'Call report_finding for each fault, and it goes back for repair. If nothing needs to change, hand over only: No findings.',
  );
}

export function phaseBriefing(state: BuildState): string {
  const { check } = state.brief;
  const parent = parentOf(state);
  const { role, repair } = currentPhase(state);
  const earlierChecks = earlierChecksOf(state).flatMap(({ number, command, isReplaced }) =>
    isReplaced ? [] : `${number ?? 'user'}: ${command}`,
  );
  const isPlanner = role === 'plans';
  return paragraphs(
    phaseRequest(state),
    role === 'lists-requirements' && assumptionsSoFar(state),
    role === 'lists-requirements' && leftOutSoFar(state),
    existingCode(state),
    state.retry?.note,
    isPlanner && gapsSoFar(state),
    earlierFiles(state),
    isPlanner && environmentNote(state),
    repair && taskChecks(state),
    parent?.prd && !isPlanner && `The project's PRD so far:\n${tagged('earlier_prd', parent.prd)}`,
    parent?.prd &&
      role === 'lists-requirements' &&
      'Amend that PRD. Repeat each requirement that still holds word for word under its id, ' +
        'reword or drop only those that the change affects, and give new ones the next ids.',
    isPlanner &&
      earlierChecks.length > 0 &&
      'These earlier checks run again. Give the number of one as "replaces" only if the change makes it wrong, and keep what still holds of it in the new check.\n' +
        earlierChecks.join('\n'),
    check && `The user's own check must pass on the result:\n${tagged('user_check', check)}`,
    isPlanner && protectedFiles(state),
    !state.project.head && 'The project folder is empty.',
    ...state.steering.map(steeringNote),
  );
}

export function taskBriefing(state: BuildState, task: Task, installProblem: CheckResult | null): string {
  const { idea } = state.brief;
  const prd = documentOf(state, 'lists-requirements');
  const others = state.tasks.some((other) => other.number !== task.number && !isEnded(other.stage));
  const gaps = builderGaps(state);
  // A phase's template may have quoted these already.
  const isNews = (text: string) => task.assignedBy !== null || !task.description.includes(`\n${text}\n`);
  return paragraphs(
    isNews(idea) && `The user's idea:\n${tagged('idea', idea)}`,
    prd &&
      isNews(prd) &&
      `The PRD of the whole project, which wins where they differ:\n${tagged('prd', prd)}`,
    existingCode(state),
    state.retry?.note,
    earlierFiles(state),
    environmentNote(state),
    installProblem &&
      !state.baseline?.isInstallBroken &&
      `Installing your folder's dependencies failed:\n${failure(installProblem)}`,
    !task.base && 'Your folder is empty.',
    protectedFiles(state),
    `Your task, number ${task.number}: ${task.title}\n${tagged('task', task.description)}`,
    task.requirements.length > 0 && `It covers ${task.requirements.join(', ')}.`,
    (task.isRepair || state.earlierGaps.length > 0) &&
      gaps.length > 0 &&
      lines(
        'Earlier tasks left these gaps. Repeat in your own gaps each that remains:',
        ...gaps.map((gap) => `- ${gap}`),
      ),
    others && 'Other coders do the other tasks: touch only the files that yours needs.',
    task.replaces !== null &&
      'Its check replaces an earlier one that was wrong, which may still be listed in AGENTS.md.',
    !task.check && 'Your task has no check of its own.',
    task.check && `This check runs when you finish, and must exit 0:\n${tagged('check', task.check)}`,
    state.brief.check &&
      state.brief.check !== task.check &&
      `The finished project must also pass the user's check:\n${tagged('user_check', state.brief.check)}`,
    ...state.steering.map(steeringNote),
  );
}

/** They are decisions too, and the specification need not repeat them. */
function assumptionsSoFar(state: BuildState): Part {
  const assumptions = assumptionsOf(state).map((text) => `- ${text}`);
  return assumptions.length > 0 && lines('These assumptions belong to the specification:', ...assumptions);
}

function leftOutSoFar(state: BuildState): Part {
  const gaps = phaseGaps(state).map((text) => `- ${text}`);
  return gaps.length > 0 && lines('This cannot be delivered, so require none of it:', ...gaps);
}

function gapsSoFar({ earlierGaps }: BuildState): Part {
  return (
    earlierGaps.length > 0 &&
    lines('The earlier job left these gaps:', ...earlierGaps.map((gap) => `- ${gap}`))
  );
}

function earlierFiles({ tasks }: BuildState): Part {
  const made = tasks.filter(({ files }) => files.length > 0);
  return (
    made.length > 0 &&
    lines(
      'Files that earlier tasks made or changed:',
      ...made.map((t) => `- task ${t.number}: ${listPaths(t.files)}`),
    )
  );
}

function taskChecks({ tasks }: BuildState): Part {
  const checks = tasks.flatMap(({ number, checkResult: result }) =>
    result
      ? [`- task ${number} (${result.status.replace('_', ' ')}): ${clipText(result.command, 1_000)}`]
      : [],
  );
  return checks.length > 0 && lines("The tasks' checks:", ...checks);
}

export function existingCode(state: BuildState): Part {
  const [{ project }, parent] = [state, parentOf(state)];
  const failure =
    parent?.failure && `That job failed:\n${tagged('failure', clipOutput(parent.failure, 2_000))}`;
  if (!project.base)
    return (
      parent &&
      lines(
        `The idea goes on from this earlier one, which left no code:\n${tagged('earlier_idea', parent.idea)}`,
        failure,
      )
    );
  return lines(
    'The project folder already holds files. Keep their stack and style, and change no more than the idea needs.',
    parent && `It was built from this earlier idea:\n${tagged('earlier_idea', clipText(parent.idea, 2_000))}`,
    failure,
    tagged('existing_code', project.overview),
  );
}

export function protectedFiles({ brief }: BuildState): string {
  return lines(
    brief.protect.length > 0 &&
      `The user protects these files; changes to them are undone: ${listPaths(brief.protect)}`,
    brief.retire.length > 0 &&
      `The user lets these old tests be changed or removed: ${listPaths(brief.retire)}`,
  );
}

export function steeringNote(text: string): string {
  return `A correction from the user, which wins over anything earlier:\n${tagged('correction', text)}`;
}

export function revisionRequest(feedback: string): string {
  return `The user read your last version and asks for changes:\n${tagged('feedback', feedback)}\n\nHand over the whole document again, changed only where this asks.`;
}

function failure(result: CheckResult, characters = OUTPUT_CHARACTERS): string {
  const output = clipOutput(result.output.trim(), characters) || '(no output)';
  return `$ ${result.command}\n${output}\n(${result.note})`;
}

export function failedCheckNote(result: CheckResult, { restored, ignored }: CheckedTask): string {
  return paragraphs(
    `Not done yet. On a clean copy of your files, ${checkOwner(result)} failed:`,
    failure(result),
    restored.length > 0 && `Your changes to these protected files were undone: ${listPaths(restored)}`,
    ignored.length > 0 && `The copy leaves out ignored and generated files: ${listPaths(ignored, 10)}`,
    'Fix the code, not the check, then call task_complete. ' +
      'If the check itself is wrong, change nothing and say why in task_complete.',
  );
}

export function conflictNote(files: string[], details: string): string {
  return paragraphs(
    `Another task was merged first and conflicts with yours in: ${listPaths(files)}. ` +
      'Your folder now holds the work of both, with conflict markers where they differ.',
    clipText(details, OUTPUT_CHARACTERS * 2),
    'Edit those files so that they keep what both sides meant, remove the markers, then call task_complete.',
  );
}

export function markersNote(files: string[]): string {
  return `Conflict markers are still in: ${listPaths(files)}. Resolve them, then call task_complete.`;
}

/** What the planner hears when a task ends. */
export function taskReport({ remarks }: BuildState, task: Task): string {
  const check = task.checkResult;
  return lines(
    `Task ${task.number} ${task.stage === 'skipped' ? 'was skipped' : task.stage}. ${task.problem?.message ?? ''}`.trim(),
    check?.status === 'passed' && 'Its check passed.',
    check?.status === 'failed_before' && `Its check fails only ${check.note}.`,
    check?.status === 'not_checked' && `Its check proved nothing: ${check.note}.`,
    check?.status === 'failed' && failure(check),
    task.files.length > 0
      ? `Merged: ${listPaths(task.files)}`
      : task.stage !== 'skipped' && 'No file was merged.',
    task.result && `The coder says: ${clipText(task.result, 1_500)}`,
    ...(remarks[taskLane(task)]?.gaps ?? []).map((gap) => `Not delivered: ${gap}`),
  );
}

export function uncoveredNote(ids: string[]): string {
  return `No task lists ${ids.join(', ')}. If that is not built, assign a task for it. If it is, call task_complete.`;
}

export function describeFailures(failed: CheckResult[]): string[] {
  const shown = failed.filter(({ isRepeat }) => !isRepeat).slice(0, 10);
  const characters = FINAL_OUTPUT_CHARACTERS / shown.length;
  const repeats = failed.filter(({ isRepeat }) => isRepeat).slice(0, 10);
  return [
    ...shown.map((result) => `Failed: ${checkOwner(result)}\n${failure(result, characters)}`),
    ...repeats.map(
      (result) => `Failed on those tests too: ${checkOwner(result)}\n$ ${result.command}\n(${result.note})`,
    ),
  ];
}

export function repairRequest(
  failed: CheckResult[],
  round: number,
  rounds: number,
  nextNumber: number,
): RepairRequest {
  const isRunFailing = failed.some(({ source }) => source === 'run');
  return {
    title: 'Fix the failing checks',
    facts: paragraphs(
      `The merged project fails in a clean checkout (repair round ${round} of ${rounds}).`,
      ...describeFailures(failed),
      isRunFailing &&
        'If the program rightly needs arguments or variables, invent no defaults: put a command that works into README.md, and that is run.',
    ),
    toPlanner:
      `Assign a task that fixes the cause (the next free number is ${nextNumber}), with the failure in its ` +
      'description and the failing command as its check. ' +
      (isRunFailing
        ? 'The run command is no such check: it may never end, and is tried again anyway. '
        : '') +
      'If a check of yours is itself wrong, ' +
      'give the new task a right one and set "replaces". Then call task_complete.',
    toBuilder: 'Fix the cause in the code, not in the check, then call task_complete.',
  };
}

export function findingsRequest(phase: string, findings: string, nextNumber: number): RepairRequest {
  return {
    title: `Fix the findings of ${phase}`,
    facts: `The phase ${phase} found this in the project:\n${tagged('findings', findings)}`,
    toPlanner:
      `Assign a task that fixes those that are real faults (the next free number is ${nextNumber}), with the ` +
      'findings in its description and a check that shows them fixed. Then call task_complete.',
    toBuilder: 'Fix those that are real faults, then call task_complete.',
  };
}

export function reviewAgainRequest(answer: string, hasChanged: boolean): string {
  return paragraphs(
    `Your findings went back for repair, and ${hasChanged ? 'the code has changed' : 'nothing was changed'}. The answer:`,
    tagged('answer', clipText(answer, 2_000)),
    'Read the code again. Report each fault that remains or is new. If there is none, hand over only: No findings.',
  );
}

export function lateSteeringRequest(notes: string[], nextNumber: number): RepairRequest {
  return {
    title: "Act on the user's correction",
    facts: paragraphs('This came after the last task had ended.', ...notes.map(steeringNote)),
    toPlanner: `Assign a task that acts on it (the next free number is ${nextNumber}). Then call task_complete.`,
    toBuilder: 'Change the code to suit it, then call task_complete.',
  };
}
