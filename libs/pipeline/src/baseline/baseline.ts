// Beside the first phases, the starting commit is installed and tested. If its suite does not start, an agent
// looks for commands that work. Tasks wait for that, so that no coder is paid to work without dependencies.
import { SETUP_AGENT, type Baseline } from '@crewline/contracts';
import type { BuildChange } from '../job/change.ts';
import type { BaselineEvent } from '../job/events.ts';
import { SETUP_LANE } from '../job/lookups.ts';
import type { BuildState } from '../job/state.ts';
import { addRun, instruct } from '../runs/runs.ts';
import { describeSuites, redTestsNote, rejectionNote, setupBriefing } from './baseline-text.ts';

type State = NonNullable<BuildState['baseline']>;

const TRIES = 3;

export function startBaseline(change: BuildChange, commands: Baseline['commands']): void {
  change.state.baseline = {
    stage: 'installing',
    commands,
    suites: [],
    problem: null,
    found: change.state.baseline?.found ?? null,
    isReady: false,
    isInstallBroken: false,
    tries: 0,
    hasPaused: false,
  };
  change.announce('Installing the project, and running its tests as they are. Tasks wait for that.', {
    event: 'baseline_started',
  });
}

export function baselineRan(change: BuildChange, event: BaselineEvent): void {
  const { baseline, runs } = change.state;
  if (!baseline) return;
  if ('warnings' in event && !baseline.hasPaused)
    for (const warning of event.warnings) change.announce(warning, { event: 'warning' });
  switch (event.type) {
    case 'installed':
      baseline.stage = 'testing';
      baseline.isReady ||= event.isProven;
      baseline.isInstallBroken = false;
      return;
    case 'baseline_taken':
      baseline.isInstallBroken = false;
      return finish(change, baseline, { ...event, problem: null });
    case 'not_started': {
      const { commands, suites, problem, isInstall } = event;
      Object.assign(baseline, { commands, suites, problem, isInstallBroken: isInstall });
      if (!event.maySeek || runs[SETUP_LANE]) return giveUp(change, baseline);
      baseline.stage = 'seeking';
      change.announce(`An agent looks for commands that work. ${problem}`, { event: 'setup_sought' });
      return instruct(
        change,
        addRun(change, SETUP_LANE, SETUP_AGENT, null),
        'input',
        setupBriefing(change.state, event.details),
      );
    }
    case 'setup_rejected': {
      const run = runs[SETUP_LANE];
      if (!run || event.objection === null || ++baseline.tries >= TRIES) return giveUp(change, baseline);
      baseline.stage = 'seeking';
      return instruct(change, run, 'feedback', rejectionNote(event.objection));
    }
  }
}

/** An agent that could not go on fails no job. */
export function setupRunEnded(change: BuildChange, isComplete: boolean): void {
  const { baseline } = change.state;
  if (baseline && isComplete) baseline.stage = 'trying';
  else if (baseline) giveUp(change, baseline);
}

/** A broken install is the user's to decide on. Once resumed it is tried again, in case the cause has been fixed. */
function giveUp(change: BuildChange, baseline: State): void {
  if (!baseline.isInstallBroken || baseline.hasPaused) return finish(change, baseline, baseline);
  baseline.stage = 'installing';
  baseline.hasPaused = true;
  const message =
    `${baseline.problem}\nTo give commands that work, cancel the job and post it again with --setup and --test. ` +
    'Or resume it: the install is tried once more, and without it the result cannot be verified.';
  change.pause({ code: 'setup_failed', message });
}

function finish(change: BuildChange, baseline: State, { commands, suites, problem, found }: Baseline): void {
  Object.assign(baseline, { stage: 'taken', isReady: true, commands, suites, problem, found });
  const foundNote = found && `An agent found commands that run the suite: ${JSON.stringify(found)}.`;
  change.announce([foundNote, problem ?? describeSuites(suites)].filter(Boolean).join(' '), {
    event: 'baseline_taken',
  });
  // Those who start later are told in their first message.
  const note = redTestsNote(baseline);
  for (const run of Object.values(change.state.runs)) {
    if (!note || run.task === null || run.stage === 'idle') continue;
    run.inbox.push(note);
    change.say('pipeline', run.agent, 'feedback', note, { run: run.id, task: run.task });
  }
}
