// A phase goes: hooks before, its agent's work, approval, the mending of its findings, hooks after. After the
// last comes the gate.
import { oneLine, writesFiles } from '@crewline/contracts';
import { startVerifying } from '../gate/gate.ts';
import { about, type BuildChange } from '../job/change.ts';
import { endJob } from '../job/ending.ts';
import { openInput } from '../job/inputs.ts';
import { currentPhase, definitionOf, phaseLane, runOf, taskLane } from '../job/lookups.ts';
import type { Run, Task } from '../job/state.ts';
import { addRun, instruct, wake } from '../runs/runs.ts';
import { addOwnTask, nextTaskNumber, sendBack } from '../tasks/own-tasks.ts';
import {
  findingsRequest,
  isClearReview,
  phaseBriefing,
  phaseRequest,
  revisionRequest,
  steeringNote,
} from './briefings.ts';

export function enterPhase(change: BuildChange, index: number): void {
  change.state.phaseIndex = index;
  const { name } = currentPhase(change.state);
  change.announce(`Phase ${name} started.`, { event: 'phase_started', phase: name });
  runHooks(change, 'before');
}

export function phaseRunEnded(change: BuildChange, run: Run, result: string): void {
  const { state } = change;
  if (state.stage.kind === 'repairing') {
    if (run.task === null) change.say(run.agent, 'pipeline', 'result', result, about(run));
    return state.stage.after === 'checks' ? startVerifying(change) : runHooks(change, 'after');
  }
  const { approval, report, name, role } = currentPhase(state);
  const next = state.brief.pipeline.phases[state.phaseIndex + 1];
  state.phaseResults[state.phaseIndex] = { document: result, commit: state.project.head };
  const receiver = approval ? 'user' : (next?.agent ?? 'pipeline');
  change.say(run.agent, receiver, 'document', result, { ...about(run), phase: name, role, report });

  if (approval && state.brief.approval === 'required') {
    state.stage = { kind: 'approval' };
    const inputId = openInput(change, { type: 'approval', document: result }, run.id);
    change.announce(`Waiting for you to approve the work of ${name}.`, { event: 'input_required', inputId });
  } else {
    leavePhase(change);
  }
}

/** Work that only fails its check goes on to the gate, which decides. */
export function ownTaskEnded(change: BuildChange, { number, problem, result }: Task): void {
  const { state } = change;
  if (problem?.code && problem.code !== 'checks_failed' && state.stage.kind === 'running')
    endJob(change, 'failed', { code: problem.code, message: problem.message });
  else phaseRunEnded(change, runOf(state, taskLane(number)), result);
}

/** The user has read the phase's document, and wants it changed. */
export function revisePhase(change: BuildChange, run: Run, feedback: string): void {
  change.state.stage = { kind: 'running' };
  if (run.task === null) wake(change, run, revisionRequest(feedback));
  else addOwnTask(change, currentPhase(change.state), "Act on the user's feedback", steeringNote(feedback));
}

export function leavePhase(change: BuildChange): void {
  const { state } = change;
  const { name, repair } = currentPhase(state);
  const findings = state.phaseResults[state.phaseIndex]?.document ?? '';
  if (!repair || state.tasks.length === 0 || isClearReview(findings)) return runHooks(change, 'after');
  state.stage = { kind: 'repairing', after: 'findings' };
  change.announce(`The findings of ${name} go back for repair.`, { event: 'findings_returned' });
  sendBack(change, findingsRequest(name, findings, nextTaskNumber(state)));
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
    const title = role === 'builds' ? oneLine(state.brief.idea, 72) : `Do the phase ${name}`;
    addOwnTask(change, { agent, role }, title, phaseRequest(state));
  } else {
    instruct(change, addRun(change, phaseLane(state.phaseIndex), agent, null), 'input', phaseBriefing(state));
  }
}
