import {
  attachmentSchema,
  deliverSchema,
  inheritanceSchema,
  pipelineSchema,
  projectSetupSchema,
} from '@crewline/contracts';
import * as z from 'zod';
import { commit, count, text, texts } from './state-fields.ts';

/** A user's check has no number, so no model can retire it. `proves` has the requirements that one is for. */
export const earlierCheckSchema = z.object({ number: count.nullable(), command: text, proves: texts });

const parentSchema = z.object({
  kind: z.literal('parent'),
  id: text,
  commit,
  idea: text,
  prd: text,
  /** Why it did not succeed. */
  failure: text.optional(),
  checks: z.array(earlierCheckSchema),
  inheritance: inheritanceSchema,
});

/** Each is laid over the one before, but a retried job's code already holds all that came before it. */
const sourceSchema = z.discriminatedUnion('kind', [
  parentSchema,
  z.object({ kind: z.enum(['archive', 'files', 'repository']), id: text }),
  /** `commits` are all that the retry needs of that job's repository. */
  z.object({
    kind: z.literal('retried'),
    id: text,
    origin: commit,
    base: commit,
    head: commit,
    commits: texts,
  }),
]);

/** The event on a forge that started a job, and what the jobs before it on that pull request have used. */
const triggerSchema = z.object({
  event: text,
  on: z.object({ type: z.enum(['issue', 'pull_request']), number: count }),
  round: count,
  spent: z.object({ tokens: count, usd: count }),
});

/** What the user asked for. It never changes. */
export const briefSchema = z.object({
  idea: text,
  attachments: z.array(attachmentSchema).optional(),
  /** The id of the stored bytes of the attached pictures, which a retry needs again. */
  pictures: text.optional(),
  approval: z.enum(['required', 'auto']),
  check: text.nullable(),
  protect: texts,
  retire: texts,
  attempts: count.default(1),
  pipeline: pipelineSchema,
  sources: z.array(sourceSchema),
  repository: z.object({ url: text, ref: text.nullable() }).nullable().default(null),
  deliver: deliverSchema.nullable().default(null),
  /** The repository's issue that it is for, also where no delivery was asked for yet. */
  issue: count.optional(),
  trigger: triggerSchema.nullable().default(null),
  /** What the user said about installing and testing. */
  setup: projectSetupSchema,
  /** The id of the stored variables that only an install may know. */
  credentials: text.nullable(),
  /** With a null secret, the operator's signs. */
  webhook: z.object({ url: text, secret: text.nullable() }).nullable(),
});

export type Brief = z.infer<typeof briefSchema>;
export type Parent = z.infer<typeof parentSchema>;
export type Retried = Extract<Brief['sources'][number], { kind: 'retried' }>;
