import * as z from 'zod';

export const pruneRequestSchema = z.strictObject({
  /** Since a job ended, or an upload was made. */
  olderThanSeconds: z.number().min(0),
  dryRun: z.boolean().default(false),
});
export type PruneRequest = z.input<typeof pruneRequestSchema>;

const removedSchema = z.array(z.object({ id: z.string(), bytes: z.int() }));

export const prunedSchema = z.object({
  dryRun: z.boolean(),
  jobs: removedSchema,
  uploads: removedSchema,
  /** Each id is an access key's name and an entry of its cache. */
  caches: removedSchema,
  bytes: z.int(),
});
export type Pruned = z.infer<typeof prunedSchema>;
