import { deliverySchema } from '@crewline/contracts';
import * as z from 'zod';
import { commit, count, text } from '../job/state-fields.ts';

/** A branch that a job has pushed. Its pull request keeps the first job's idea and issue. */
const pushedSchema = deliverySchema.extend({
  pullRequest: count.nullable(),
  idea: text,
  issue: count.nullable(),
});

export const deliveryStateSchema = z.object({
  /** The job's commit whose files the remote has, and the remote's commit with those files if that is known. */
  fork: commit,
  upstream: commit,
  /** What an earlier job of this line has pushed, and what this one has. */
  earlier: pushedSchema.nullable(),
  pushed: pushedSchema.nullable(),
  /** The remote has moved to `upstream`, whose files are in `base`. `resolved` is a coder's answer to a conflict. */
  rebase: z.object({ upstream: text, base: text, isOwnBranch: z.boolean(), resolved: commit }).nullable(),
  rebases: count,
  wait: z.object({ message: text, until: count, tries: count }).nullable(),
});

export const undelivered = (): z.infer<typeof deliveryStateSchema> => ({
  fork: null,
  upstream: null,
  earlier: null,
  pushed: null,
  rebase: null,
  rebases: 0,
  wait: null,
});

export type Pushed = z.infer<typeof pushedSchema>;
