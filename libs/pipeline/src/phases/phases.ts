// A phase goes: hooks before, its agent's work, approval, the mending of its findings, hooks after. After the
// last comes the gate.
import { oneLine } from '@crewline/contracts';
import { startVerifying } from '../gate/gate.ts';
import { about, type Change } from '../job/change.ts';
import { endJob } from '../job/ending.ts';
import { openInput } from '../job/inputs.ts';
import { currentPhase, phaseLane, runOf, taskLane } from '../job/lookups.ts';
import type { Run, Task } from '../job/state.ts';
import { addRun, instruct } from '../runs/runs.ts';
import { addOwnTask, nextTaskNumber, sendBack, worksInTasks } from '../tasks/own-tasks.ts';
import { findingsRequest, isClearReview, phaseBriefing, phaseRequest } from './briefings.ts';

export function enterPhase(change: Change, index: number): void {
  change.state.phaseIndex = index;
  const { name } = currentPhase(change.state);
  change.announce('phase_started', `Phase ${name} started.`, { phase: name });
  runHooks(change, 'before');
}

export function phaseRunEnded(change: Change, run: Run, result: string): void {
  const { state } = change;
  if (state.stage.kind === 'repairing' || state.stage.kind === 'amending') {
    if (run.task === null) change.say(run.agent, 'pipeline', 'result', result, about(run));
    return state.stage.kind === 'repairing' ? startVerifying(change) : runHooks(change, 'after');
  }
  const { approval, report, name } = currentPhase(state);
  const next = state.brief.pipeline.phases[state.phaseIndex + 1];
  state.documents[state.phaseIndex] = result;
  const receiver = approval ? 'user' : (next?.agent ?? 'pipeline');
  change.say(run.agent, receiver, 'document', result, { ...about(run), phase: name, report });

  if (approval && state.brief.approval === 'required') {
    state.stage = { kind: 'approval' };
    const inputId = openInput(change, { type: 'approval', document: result }, run.id);
    change.announce('input_required', `Waiting for you to approve the work of ${name}.`, { inputId });
  } else {
    leavePhase(change);
  }
}

/** Work that only fails its check goes on to the gate, which decides. */
export function ownTaskEnded(change: Change, { number, problem, result }: Task): void {
  const { state } = change;
  if (problem?.code && problem.code !== 'checks_failed' && state.stage.kind === 'running')
    endJob(change, 'failed', { code: problem.code, message: problem.message });
  else phaseRunEnded(change, runOf(state, taskLane(number)), result);
}

export function leavePhase(change: Change): void {
  const { state } = change;
  const { name, repair } = currentPhase(state);
  const findings = state.documents[state.phaseIndex] ?? '';
  if (!repair || state.tasks.length === 0 || isClearReview(findings)) return runHooks(change, 'after');
  state.stage = { kind: 'amending' };
  change.announce('findings_returned', `The findings of ${name} go back for repair.`);
  sendBack(change, findingsRequest(name, findings, nextTaskNumber(state)));
}

function runHooks(change: Change, when: 'before' | 'after'): void {
  if (currentPhase(change.state).hooks[when].length > 0) change.state.stage = { kind: 'hooks', when };
  else passHooks(change, when);
}

export function hooksRan(change: Change, head: string | null, failure: string | null): void {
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

function passHooks(change: Change, when: 'before' | 'after'): void {
  const { state } = change;
  if (when === 'before') {
    state.stage = { kind: 'running' };
    startWork(change);
  } else if (state.phaseIndex + 1 < state.brief.pipeline.phases.length) {
    enterPhase(change, state.phaseIndex + 1);
  } else {
    startVerifying(change);
  }
}

function startWork(change: Change): void {
  const { state } = change;
  const { agent, name } = currentPhase(state);
  if (worksInTasks(state, agent)) {
    const title = agent === 'coder' ? oneLine(state.brief.idea, 72) : `Do the phase ${name}`;
    addOwnTask(change, agent, title, phaseRequest(state));
  } else {
    instruct(change, addRun(change, phaseLane(state.phaseIndex), agent, null), 'input', phaseBriefing(state));
  }
}
