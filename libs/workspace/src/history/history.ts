// A user's history as it travels inside an upload: one line of JSON, then a pack of git's.
import { isRefName, limits } from '@crewline/contracts';
import * as z from 'zod';

/** Where it lies in the archive. No file of a project can have this path. */
export const HISTORY_PATH = '.git/crewline-history';

const objectId = z.string().regex(/^[0-9a-f]{40}$/);

export const refsSchema = z.object({
  head: objectId,
  tags: z.array(z.object({ name: z.string().refine(isRefName), id: objectId })).max(limits.historyTags),
  /** The commits whose parents are cut off. */
  shallow: z.array(objectId).max(limits.historyCommits),
});
export type Refs = z.infer<typeof refsSchema>;
export type Tag = Refs['tags'][number];

export function encodeHistory(refs: Refs, pack: Buffer): Buffer {
  return Buffer.concat([Buffer.from(`${JSON.stringify(refs)}\n`), pack]);
}

export function decodeHistory(bytes: Buffer): { refs: Refs; pack: Buffer } {
  const end = bytes.indexOf('\n');
  return {
    refs: refsSchema.parse(JSON.parse(bytes.toString('utf8', 0, end))),
    pack: bytes.subarray(end + 1),
  };
}
