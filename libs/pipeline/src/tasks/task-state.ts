import {
  checkResultSchema,
  failureCodes,
  leftOutSchema,
  roleSchema,
  scoreSchema,
  usageSchema,
} from '@crewline/contracts';
import * as z from 'zod';
import { commit, count, text, texts } from '../job/state-fields.ts';

export const endedStages = ['succeeded', 'failed', 'skipped', 'cancelled'] as const;

/** One coder's work on a task, in a lane and a folder of its own. */
const workSchema = z.object({
  /** From 1. */
  attempt: count.default(1),
  /** At most one task of a job is `merging`. While a task is `competing`, its attempts have the stages. */
  stage: z.enum([
    'waiting',
    'competing',
    'preparing',
    'coding',
    'checking',
    'checked',
    'merging',
    ...endedStages,
  ]),
  /** The commit on main that its folder started from, and its branch's latest commit. */
  base: commit,
  snapshot: commit,
  /** What the coder gave to task_complete. */
  result: text,
  checkResult: checkResultSchema.nullable(),
  failedChecks: count,
  /** The first of its snapshots on which its check failed. */
  failedSnapshot: commit,
  /** Its check both failed and passed on one snapshot. */
  isFlaky: z.boolean(),
  restored: texts,
  problem: z.object({ code: z.enum(failureCodes).nullable(), message: text }).nullable(),
});

const attemptSchema = workSchema.extend({
  score: scoreSchema.nullable(),
  leftOut: z.array(leftOutSchema),
  usage: usageSchema,
});

/** It holds its only attempt's work itself, or the winner's. */
export const taskSchema = workSchema.extend({
  number: count,
  title: text,
  description: text,
  dependsOn: z.array(count),
  requirements: texts,
  check: text.nullable(),
  replaces: count.nullable(),
  agent: text,
  role: roleSchema.nullable(),
  /** Null for the task of a phase whose own agent writes files. */
  assignedBy: z.object({ runId: text, replyIndex: count, callId: text }).nullable(),
  attempts: z.array(attemptSchema).default([]),
  /** Its commit on main. */
  commit,
  conflictRounds: count,
  conflicts: texts,
  /** It answers a failure, a review or a correction, and was not part of the first plan. */
  isRepair: z.boolean(),
  files: texts,
  /** Whether any of those is not a test. */
  changedCode: z.boolean(),
  changedTests: texts,
  usage: usageSchema,
});

export type Task = z.infer<typeof taskSchema>;
export type Work = z.infer<typeof workSchema>;
export type Attempt = z.infer<typeof attemptSchema>;
export type EndedStage = (typeof endedStages)[number];
