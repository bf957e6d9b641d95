import type { ToolResult } from '@crewline/contracts';
import type { DesktopContext } from './context.ts';
import { noteFolderTimes } from './folder-times.ts';
import { CallRecord, type Step } from './journal.ts';
import type { Intent } from './plans.ts';
import type { AllowedFolder } from './allowed-folder.ts';
import { describeStep, takeStep } from './steps.ts';
import { firstLines, tally } from './wording.ts';

/** Writes the plan down, then follows it. A second delivery follows the same plan from where it stopped. */
export async function executePlan(
  allowed: AllowedFolder,
  { journalFolder, callId, signal }: DesktopContext,
  plan: () => Promise<Intent>,
): Promise<ToolResult> {
  let record = await CallRecord.find(journalFolder, callId);
  const isResumed = record !== null;
  if (record?.undo)
    return { ok: false, content: 'The user has undone this call. Look with ls before you go on.' };
  if (!record) {
    const intent = await plan();
    const folders = await noteFolderTimes(allowed, intent.steps);
    record = await CallRecord.begin(journalFolder, callId, { ...intent, folders });
  }

  const done: Step[] = [];
  const refusals = [...record.plan.refusals];
  for (const [index, step] of record.plan.steps.entries()) {
    if (!record.progress.has(index)) {
      const outcome = await takeStep('forward', { tree: allowed, record, index, step, signal });
      // On a first delivery, what is already so is someone else's work, and not for undo to take back.
      const isOurs = outcome.kind === 'done' || (outcome.kind === 'already' && isResumed);
      const why = outcome.kind === 'blocked' ? outcome.why : 'something else has just done it';
      record.note(isOurs ? { step: index, state: 'done' } : { step: index, state: 'failed', why });
    }
    const note = record.progress.get(index);
    if (note?.state === 'failed') refusals.push(`${describeStep(step)}: ${note.why}`);
    else done.push(step);
  }
  return { ok: refusals.length === 0, content: describeIntent({ steps: done, refusals }, 'past') };
}

const headings = {
  past: { create: 'Created', move: 'Moved', remove: 'Archived and removed', refusals: 'Not done' },
  future: { create: 'Creates', move: 'Moves', remove: 'Archives and removes', refusals: 'Will not be done' },
};

export function describeIntent({ steps, refusals }: Intent, tense: 'past' | 'future'): string {
  const words = headings[tense];
  const lines = (['create', 'move', 'remove'] as const).flatMap((type) => {
    const ofType = steps.filter((step) => step.type === type);
    if (ofType.length === 0) return [];
    // Outermost first, so that the contents of one large folder do not hide the other things named.
    const depth = ({ path }: Step) => path.split('/').length;
    const named = ofType
      .toSorted((a, b) => depth(a) - depth(b) || (a.path < b.path ? -1 : 1))
      .map(describeStep);
    return [`${words[type]} ${tally(ofType.map(({ entry }) => entry))}:`, ...indented(named)];
  });
  if (refusals.length > 0) lines.push(`${words.refusals}:`, ...indented(refusals));
  return lines.join('\n') || 'Nothing to do: it exists already.';
}

const indented = (lines: string[]) => firstLines(lines).map((line) => `  ${line}`);
