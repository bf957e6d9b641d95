import { compactionSchema } from '@crewline/agent';
import { waitCodes } from '@crewline/contracts';
import * as z from 'zod';
import { count, reasonOf, text, texts } from '../job/state-fields.ts';

const remedySchema = z.enum(['wait', 'shrink', 'adapt', 'correct', 'resend']);

export const runSchema = z.object({
  id: text,
  agent: text,
  task: count.nullable(),
  /** `thinking` needs a model call, `calling` needs results, `idle` needs nothing until it is spoken to. */
  stage: z.enum(['thinking', 'calling', 'idle']),
  /** Turns since the run was last given work; the turn limit applies to these. */
  turns: count,
  historyLength: count,
  /** Where the latest reply is in the history, and how its calls stand. */
  replyIndex: count,
  /** `pending` and `started` are the executor's; `waiting` is for a person, a task or the other calls. */
  calls: z.array(
    z.object({
      id: text,
      name: text,
      status: z.enum(['pending', 'started', 'waiting', 'succeeded', 'failed']),
    }),
  ),
  /** The result that `task_complete` offers, while the calls beside it are open. */
  offeredResult: text.nullable(),
  inbox: texts,
  compaction: compactionSchema,
  /** Set when the endpoint refused a request that should have fitted. */
  windowTokens: count.nullable(),
  /** Failed model calls since the last good one, by remedy. */
  setbacks: z.partialRecord(remedySchema, count),
  wait: z.object({ reason: reasonOf(waitCodes), until: count }).nullable(),
  isOnFallback: z.boolean().optional(),
});

export type Run = z.infer<typeof runSchema>;
export type OpenCall = Run['calls'][number];
export type Remedy = z.infer<typeof remedySchema>;
