import { createHash } from 'node:crypto';
import { appendFileSync } from 'node:fs';
import { mkdir, open, readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { writeAtomically } from '@crewline/workspace';
import * as z from 'zod';
import { unlessMissing } from '../unless-missing.ts';
import { entrySchema } from './entry.ts';

const resolvedPath = z.string().refine((path) => !path.split('/').includes('..'));
const change = { path: resolvedPath, entry: entrySchema };

/** A change to one name. The disk shows whether it was made, so it can be finished or undone after a kill. */
const stepSchema = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('create'),
    ...change,
    from: resolvedPath.optional(),
    checksum: z.string().optional(),
  }),
  z.object({ type: z.literal('move'), ...change, from: resolvedPath }),
  z.object({ type: z.literal('remove'), ...change }),
]);
export type Step = z.infer<typeof stepSchema>;

const planSchema = z.object({
  steps: z.array(stepSchema),
  /** What was asked for and cannot be done, with the reason. */
  refusals: z.array(z.string()),
  /** The folders that the steps change, as they were before; `listing` is a digest of their names. */
  folders: z.array(z.object({ ...change, listing: z.string() })),
  /** Set for `bash`, which has no steps. */
  command: z.string().optional(),
});
export type Plan = z.infer<typeof planSchema>;

const noteSchema = z.union([
  z.object({ step: z.int(), state: z.enum(['done', 'undone']) }),
  z.object({ step: z.int(), state: z.literal('failed'), why: z.string() }),
  z.object({ undo: z.enum(['begun', 'ended']) }),
]);
type Note = z.infer<typeof noteSchema>;

export const digest = (text: string) => createHash('sha256').update(text).digest('hex').slice(0, 24);

/** One call's folder in the journal: its plan, notes on its progress, and what it archived. */
export class CallRecord {
  readonly progress = new Map<number, Extract<Note, { step: number }>>();
  undo: 'begun' | 'ended' | undefined;

  private constructor(
    readonly folder: string,
    readonly plan: Plan,
  ) {}

  /** The plan is on the disk when this returns. */
  static async begin(journalFolder: string, callId: string, plan: Plan): Promise<CallRecord> {
    const number = Number.parseInt((await callNames(journalFolder)).at(-1) ?? '0') + 1;
    const folder = join(journalFolder, `${String(number).padStart(8, '0')}-${digest(callId)}`);
    await mkdir(folder, { recursive: true, mode: 0o700 });
    await writeAtomically(join(folder, 'plan.json'), JSON.stringify(plan));
    await Promise.all([flushFolder(folder), flushFolder(journalFolder)]);
    return new CallRecord(folder, plan);
  }

  static async find(journalFolder: string, callId: string): Promise<CallRecord | null> {
    const suffix = digest(callId);
    const name = (await callNames(journalFolder)).findLast((held) => held.endsWith(suffix));
    return name ? CallRecord.read(join(journalFolder, name)) : null;
  }

  /** Null if the call was killed before it had a plan, and so did nothing. */
  static async read(folder: string): Promise<CallRecord | null> {
    const text = await unlessMissing(readFile(join(folder, 'plan.json'), 'utf8'));
    if (text === null) return null;
    const record = new CallRecord(folder, planSchema.parse(JSON.parse(text)));
    const notes = (await unlessMissing(readFile(join(folder, 'notes.jsonl'), 'utf8'))) ?? '';
    for (const line of notes.split('\n')) {
      if (line.endsWith('}')) record.#apply(noteSchema.parse(JSON.parse(line)));
    }
    return record;
  }

  /** Each note starts its own line, so one that was cut short spoils no other. */
  note(note: Note): void {
    appendFileSync(join(this.folder, 'notes.jsonl'), `\n${JSON.stringify(note)}`);
    this.#apply(note);
  }

  #apply(note: Note): void {
    if ('undo' in note) this.undo = note.undo;
    else this.progress.set(note.step, note);
  }
}

/** Oldest first. */
export async function callNames(journalFolder: string): Promise<string[]> {
  const names = (await unlessMissing(readdir(journalFolder))) ?? [];
  return names.filter((name) => /^\d{8}-[\da-f]{24}$/.test(name)).sort();
}

export async function flushFolder(path: string): Promise<void> {
  await using handle = await open(path);
  await handle.sync();
}
