import * as z from 'zod';
import {
  checkResultSchema,
  evidenceSchema,
  requirementFindingSchema,
  retiredSchema,
  unnoticedSchema,
} from './evidence.ts';
import { leftOutSchema } from './left-out.ts';
import { baselineSchema } from './baseline.ts';
import { reasonSchema } from './reason.ts';
import { deliverSchema, deliverySchema } from './repository.ts';
import { usageSchema } from './usage.ts';

export const finalStatuses = ['succeeded', 'failed', 'cancelled'] as const;
export const jobStatuses = ['queued', 'running', 'input_required', 'paused', ...finalStatuses] as const;
export type JobStatus = (typeof jobStatuses)[number];
export type FinalStatus = (typeof finalStatuses)[number];

export function isFinal(status: JobStatus): status is FinalStatus {
  return finalStatuses.some((final) => final === status);
}

export function isJobId(text: string): boolean {
  return /^job_[0-9a-z]{26}$/.test(text);
}

const questionSchema = z.object({ question: z.string(), default: z.string() });
export const shownCallSchema = z.object({
  name: z.string(),
  arguments: z.record(z.string(), z.unknown()),
  /** What the call would do, where its arguments do not say it all. */
  preview: z.string().optional(),
});
export type ShownCall = z.infer<typeof shownCallSchema>;

export const inputRequestSchema = z.discriminatedUnion('type', [
  z.object({
    id: z.string(),
    type: z.literal('approval'),
    document: z.string(),
    /** What the agents have guessed so far, and what they will not deliver. */
    assumptions: z.array(z.string()).default([]),
    gaps: z.array(z.string()).default([]),
  }),
  z.object({ id: z.string(), type: z.literal('questions'), questions: z.array(questionSchema) }),
  z.object({ id: z.string(), type: z.literal('confirmation'), calls: z.array(shownCallSchema) }),
]);
export type InputRequest = z.infer<typeof inputRequestSchema>;

export const scoreSchema = z.object({
  passing: z.int(),
  /** Tests, or else commands, that fail. */
  failing: z.int(),
  /** Requirements without evidence, weakened or flaky tests, and gaps that the coder admits. */
  unproven: z.int(),
  changedLines: z.int(),
});
export type Score = z.infer<typeof scoreSchema>;

const attemptSchema = z.object({
  number: z.int(),
  /** One is `stopped` when another could no longer be beaten. */
  status: z.enum(['running', 'won', 'lost', 'stopped', 'failed']),
  score: scoreSchema.nullable(),
  usage: usageSchema,
});

const taskSchema = z.object({
  number: z.int(),
  title: z.string(),
  status: z.enum(['waiting', 'running', 'succeeded', 'failed', 'skipped', 'cancelled']),
  dependsOn: z.array(z.int()),
  requirements: z.array(z.string()),
  check: z.string().nullable(),
  commit: z.string().nullable(),
  reason: z.string().nullable(),
  /** The latest run of its check. */
  checkResult: checkResultSchema.nullable(),
  usage: usageSchema,
  /** Empty unless several coders had the task. */
  attempts: z.array(attemptSchema),
});
export type JobTask = z.infer<typeof taskSchema>;

const requirementSchema = z.object({
  id: z.string(),
  text: z.string(),
  tasks: z.array(z.int()),
  checks: z.array(z.string()),
  ...requirementFindingSchema.shape,
});
export type RequirementVerdict = z.infer<typeof requirementSchema>;

export const verificationStatusSchema = z.enum(['pending', 'passed', 'failed', 'none']);

export const budgetStateSchema = z.object({ tokens: z.number(), usd: z.number().nullable() });

export const jobSchema = z.object({
  id: z.string(),
  idea: z.string(),
  pipeline: z.string(),
  phases: z.array(z.string()),
  phase: z.string(),
  /** The phase that assigns tasks to coders. */
  planningPhase: z.string().nullable(),
  /** The job that it follows up or retries. */
  parent: z.string().nullable(),
  /** The first job of its line of follow-ups and retries. */
  thread: z.string(),
  /** The name of the key that posted it. */
  owner: z.string(),
  /** What it was posted with, or has from its parent. */
  options: z.object({
    approval: z.enum(['required', 'auto']),
    check: z.string().nullable(),
    setup: z.string().nullable(),
    test: z.string().nullable(),
    protect: z.array(z.string()),
    attempts: z.int(),
  }),
  repository: z.object({ url: z.string(), ref: z.string().nullable() }).nullable(),
  /** What it was asked to deliver, and what it has. */
  deliver: deliverSchema.omit({ grant: true }).nullable(),
  delivery: deliverySchema.nullable(),
  status: z.enum(jobStatuses),
  input: inputRequestSchema.nullable(),
  reason: reasonSchema.nullable(),
  tasks: z.array(taskSchema),
  verification: z.object({
    status: verificationStatusSchema,
    /** The verdict in one paragraph. Null until the job has ended. */
    summary: z.string().nullable(),
    requirements: z.array(requirementSchema),
    checks: z.array(checkResultSchema),
    /** How many single tests passed, and what fails that did not before. */
    passing: z.int(),
    failing: z.array(z.string()),
    /** Tests that passed in the baseline and do not now. */
    regressions: z.array(z.string()),
    /** What keeps the job from being verified, though no check failed. */
    gaps: z.array(z.string()),
    /** What the agents guessed. */
    assumptions: z.array(z.string()),
    /** The tests that tell the result from the code without this job's work. */
    evidence: z.array(evidenceSchema),
    retired: z.array(retiredSchema),
    /** Of `mutantsTried` small changes to the job's code, those that no test noticed. */
    unnoticed: z.array(unnoticedSchema),
    mutantsTried: z.int(),
    notes: z.array(z.string()),
  }),
  /** Null for a new project, and for one with nothing to install or test. */
  baseline: baselineSchema.extend({ status: z.enum(['pending', 'taken']) }).nullable(),
  /** What was uploaded, or what an agent made, and is not in the result. */
  leftOut: z.array(leftOutSchema),
  /** Commands that start the result, from its `code` folder. */
  howToRun: z.array(z.string()),
  /** The folder in which its build made a site. A preview then serves that. */
  site: z.string().nullable(),
  budget: budgetStateSchema,
  usage: usageSchema,
  usageByAgent: z.record(z.string(), usageSchema),
  /** `secret` is shown once, when the job is posted, and only if the gateway made it up. */
  webhook: z
    .object({
      url: z.string(),
      secret: z.string().optional(),
      pending: z.int(),
      lastError: z.string().nullable(),
    })
    .nullable(),
  /** The `seq` of its latest message. */
  messageCount: z.int(),
  createdAt: z.iso.datetime(),
  updatedAt: z.iso.datetime(),
});
export type Job = z.infer<typeof jobSchema>;

export const fleetSchema = z.object({
  items: z.array(z.object({ service: z.string(), host: z.string(), pid: z.int(), active: z.int() })),
  queues: z.record(z.string(), z.object({ waiting: z.int(), active: z.int(), delayed: z.int() })),
});
export type Fleet = z.infer<typeof fleetSchema>;

export interface Page<Item> {
  items: Item[];
  next: string | null;
}

export function pageSchema(item: z.ZodType) {
  return z.object({ items: z.array(item), next: z.string().nullable() });
}

export const resultFilesSchema = z.object({ items: z.array(z.object({ path: z.string(), size: z.int() })) });
export type ResultFiles = z.infer<typeof resultFilesSchema>;
