import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { errorMessage, oneLine } from '@crewline/contracts';
import { restoreFolderTimes } from './folder-times.ts';
import { callNames, CallRecord } from './journal.ts';
import { describeStep, takeStep, type Outcome } from './steps.ts';
import { ancestorsOf, Tree } from './tree.ts';
import { GONE, show } from './wording.ts';

export interface UndoReport {
  /** The changes that were taken back, newest first, one for each name. */
  restored: string[];
  notRestored: { what: string; why: string }[];
}

const HELD: Outcome = { kind: 'blocked', why: 'a later change to it could not be undone' };

/** Takes back every call in the journal, newest first. What is blocked is tried again by the next undo. */
export async function undo(place: { folder: string; journalFolder: string }): Promise<UndoReport> {
  const report: UndoReport = { restored: [], notRestored: [] };
  if (!(await stat(place.folder).catch(() => null))?.isDirectory()) {
    report.notRestored.push({ what: 'everything', why: 'the folder is missing; put it back and undo again' });
    return report;
  }
  await using tree = new Tree(place.folder);
  const held = new Set<string>();
  for (const name of (await callNames(place.journalFolder)).reverse()) {
    const record = await CallRecord.read(join(place.journalFolder, name)).catch((error: unknown) => {
      const why = `its record in the journal cannot be read (${oneLine(errorMessage(error))})`;
      report.notRestored.push({ what: `call ${Number.parseInt(name)}`, why });
    });
    if (record?.plan.command !== undefined) {
      const what = `bash: ${show(oneLine(record.plan.command))}`;
      report.notRestored.push({ what, why: 'what a shell command changes is not recorded' });
    } else if (record) await undoCall(tree, record, held, report);
  }
  return report;
}

/** `held` has the paths of later steps that are blocked: what is there now is not what earlier steps left. */
async function undoCall(
  tree: Tree,
  record: CallRecord,
  held: Set<string>,
  report: UndoReport,
): Promise<void> {
  if (!record.undo) record.note({ undo: 'begun' });
  for (const [index, step] of [...record.plan.steps.entries()].reverse()) {
    const state = record.progress.get(index)?.state;
    if (state === 'undone' || state === 'failed') continue;
    const needed = step.type === 'remove' ? [step.path] : [step.path, ...ancestorsOf(step.path)];
    const outcome = needed.some((path) => held.has(path))
      ? HELD
      : await takeStep('back', { tree, record, index, step });
    // A step with no note may never have started, and then it has left nothing to find.
    if (outcome.kind === 'blocked' && (state === 'done' || outcome.why !== GONE)) {
      report.notRestored.push({ what: describeStep(step), why: outcome.why });
      held.add(step.path);
      if (step.type === 'move') held.add(step.from);
      continue;
    }
    if (record.undo === 'ended') record.note({ undo: 'begun' });
    record.note({ step: index, state: 'undone' });
    if (outcome.kind === 'done') report.restored.push(describeStep(step));
  }
  if (record.undo === 'ended') return;
  await restoreFolderTimes(tree, record.plan.folders);
  record.note({ undo: 'ended' });
}
