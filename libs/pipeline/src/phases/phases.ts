// A phase goes: hooks before, its agent's work, approval, the repair of its findings and a new review, hooks after.
// After the last comes the gate.
import { oneLine, titleOf, writesFiles } from '@crewline/contracts';
import { conflictsAnswered } from '../delivery/rebase.ts';
import { parseRequirements } from '../gate/requirements.ts';
import { startVerifying } from '../gate/verifying.ts';
import { addRemarks, assumptionsOf, statedGaps } from '../gate/remarks.ts';
import { about, type BuildChange } from '../job/change.ts';
import { endJob } from '../job/ending.ts';
import { Refusal } from '../job/events.ts';
import { openInput } from '../job/inputs.ts';
import { currentPhase, definitionOf, phaseLane, runOf, taskLane } from '../job/lookups.ts';
import type { BuildState } from '../job/state.ts';
import type { Run } from '../runs/run-state.ts';
import { addRun, instruct, wake } from '../runs/runs.ts';
import { addOwnTask, nextTaskNumber, sendBack } from '../tasks/own-tasks.ts';
import type { Task } from '../tasks/task-state.ts';
import {
  findingsRequest,
  phaseBriefing,
  phaseRequest,
  reviewAgainRequest,
  revisionRequest,
  steeringNote,
} from './briefings.ts';
import { cannotBeBuilt, findingsIn } from './documents.ts';

const REVIEW_REPAIRS = 2;

export function enterPhase(change: BuildChange, index: number): void {
  change.state.phaseIndex = index;
  change.state.review = { findings: [], returns: 0, head: null };
  const { name } = currentPhase(change.state);
  change.announce(`Phase ${name} started.`, { event: 'phase_started', phase: name });
  runHooks(change, 'before');
}

export function phaseRunEnded(change: BuildChange, run: Run, result: string): void {
  const { state } = change;
  if (state.stage.kind === 'repairing') {
    if (run.task === null) change.say(run.agent, 'pipeline', 'result', result, about(run));
    return state.stage.after === 'checks' ? startVerifying(change) : reviewAgain(change, result);
  }
  const { approval, report, name, role, repair } = currentPhase(state);
  const next = state.brief.pipeline.phases[state.phaseIndex + 1];
  const document = repair ? reviewDocument(state, result) : result;
  state.phaseResults[state.phaseIndex] = { document, commit: state.project.head };
  const receiver = approval ? 'user' : (next?.agent ?? 'pipeline');
  change.say(run.agent, receiver, 'document', document, { ...about(run), phase: name, role, report });

  if (role === 'specifies' && cannotBeBuilt(result, state.remarks[run.id]?.gaps ?? [])) {
    endJob(change, 'failed', { code: 'cannot_build', message: oneLine(result, 1_000) });
  } else if (approval && state.brief.approval === 'required') {
    state.stage = { kind: 'approval' };
    const remarks = { assumptions: assumptionsOf(state), gaps: statedGaps(state) };
    const inputId = openInput(change, { type: 'approval', document, ...remarks }, run.id);
    change.announce(`Waiting for you to approve the work of ${name}.`, { event: 'input_required', inputId });
  } else {
    leavePhase(change);
  }
}

/** Work that only fails its check goes on to the gate, which decides. */
export function ownTaskEnded(change: BuildChange, task: Task): void {
  const { state } = change;
  const { problem, result } = task;
  if (state.stage.kind === 'resolving') conflictsAnswered(change, task);
  else if (problem?.code && problem.code !== 'checks_failed' && state.stage.kind === 'running')
    endJob(change, 'failed', { code: problem.code, message: problem.message });
  else phaseRunEnded(change, runOf(state, taskLane(task)), result);
}

/** The user has read the phase's document, and wants it changed. */
export function revisePhase(change: BuildChange, run: Run, feedback: string): void {
  change.state.stage = { kind: 'running' };
  change.state.review.findings = [];
  if (run.task === null) wake(change, run, revisionRequest(feedback));
  else addOwnTask(change, currentPhase(change.state), "Act on the user's feedback", steeringNote(feedback));
}

/** Later phases read the user's version, and so does the report. */
export function takeEditedDocument(change: BuildChange, document: string): void {
  const { state } = change;
  const { name, role, report, repair } = currentPhase(state);
  if (role === 'lists-requirements' && parseRequirements(document).length === 0)
    throw new Refusal(
      'wrong_reply',
      'The document lists no requirement. Put each on a line, as in "- FR-1: ...".',
    );
  if (repair) state.review.findings = findingsIn(document.split(/^## After repair \d+$/m).at(-1) ?? '');
  state.phaseResults[state.phaseIndex] = { document, commit: state.project.head };
  change.say('user', 'pipeline', 'document', document, { phase: name, role, report });
}

export function leavePhase(change: BuildChange): void {
  const { state } = change;
  const { name, repair } = currentPhase(state);
  const { review, project } = state;
  if (!repair || review.findings.length === 0) return runHooks(change, 'after');
  const isStuck = review.returns >= REVIEW_REPAIRS || (review.returns > 0 && review.head === project.head);
  if (isStuck || state.tasks.length === 0) {
    const gaps = review.findings.map((finding) => `The phase ${name} still finds: ${finding}`);
    addRemarks(state, `${phaseLane(state.phaseIndex)}-findings`, { gaps });
    return runHooks(change, 'after');
  }
  state.stage = { kind: 'repairing', after: 'findings' };
  state.review = { findings: [], returns: review.returns + 1, head: project.head };
  change.announce(`The findings of ${name} go back for repair.`, { event: 'findings_returned' });
  sendBack(change, findingsRequest(name, numbered(review.findings), nextTaskNumber(state)));
}

const numbered = (findings: string[]) =>
  findings.map((finding, index) => `${index + 1}. ${finding}`).join('\n');

/** Settles a review's findings, and gives its report, in which a review after a repair follows the earlier ones. */
function reviewDocument({ review, phaseResults, phaseIndex }: BuildState, result: string): string {
  const text = review.findings.length > 0 ? `${numbered(review.findings)}\n\n${result}` : result;
  if (review.findings.length === 0) review.findings = findingsIn(result);
  const earlier = review.returns > 0 && phaseResults[phaseIndex]?.document;
  return earlier ? `${earlier}\n\n## After repair ${review.returns}\n\n${text}` : text;
}

function reviewAgain(change: BuildChange, answer: string): void {
  const { state } = change;
  const run = state.runs[phaseLane(state.phaseIndex)];
  const request = reviewAgainRequest(answer, state.review.head !== state.project.head);
  state.stage = { kind: 'running' };
  if (run) instruct(change, run, 'feedback', request);
  else addOwnTask(change, currentPhase(state), 'Review the repair', `${phaseRequest(state)}\n\n${request}`);
}

function runHooks(change: BuildChange, when: 'before' | 'after'): void {
  if (currentPhase(change.state).hooks[when].length > 0) change.state.stage = { kind: 'hooks', when };
  else passHooks(change, when);
}

export function hooksRan(change: BuildChange, head: string | null, failure: string | null): void {
  const { state } = change;
  if (state.stage.kind !== 'hooks') return;
  const { when } = state.stage;
  const { name, hooks } = currentPhase(state);
  state.project.head = head;
  const content = failure ?? `Ran ${when} ${name}: ${hooks[when].join('; ')}`;
  change.say('tool-executor', 'pipeline', 'result', content, { event: 'hooks_ran', ok: failure === null });
  if (failure === null) passHooks(change, when);
  else
    endJob(change, 'failed', { code: 'hook_failed', message: `A hook ${when} ${name} failed: ${failure}` });
}

function passHooks(change: BuildChange, when: 'before' | 'after'): void {
  const { state } = change;
  if (when === 'before') {
    state.stage = { kind: 'running' };
    return startWork(change);
  }
  const result = state.phaseResults[state.phaseIndex];
  if (result) result.commit = state.project.head;
  if (state.phaseIndex + 1 < state.brief.pipeline.phases.length) enterPhase(change, state.phaseIndex + 1);
  else startVerifying(change);
}

function startWork(change: BuildChange): void {
  const { state } = change;
  const { agent, name, role } = currentPhase(state);
  if (role === 'builds' || writesFiles(definitionOf(state, agent)?.tools ?? [])) {
    const title = role === 'builds' ? titleOf(state.brief.idea) : `Do the phase ${name}`;
    addOwnTask(change, { agent, role }, title, phaseRequest(state));
  } else {
    instruct(change, addRun(change, phaseLane(state.phaseIndex), agent, null), 'input', phaseBriefing(state));
  }
}
