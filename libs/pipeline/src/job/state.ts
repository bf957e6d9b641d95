// All that is known about a job, apart from its runs' histories and its log. Times are epoch milliseconds.
import {
  agentDefinitionSchema,
  baselineSchema,
  budgetStateSchema,
  failureCodes,
  finalStatuses,
  findingsSchema,
  inputRequestSchema,
  leftOutSchema,
  mcpToolSchema,
  pauseCodes,
  projectSetupSchema,
  retiredSchema,
  shownCallSchema,
  STORED_FORMAT,
  testEditSchema,
  undoSummarySchema,
  usageSchema,
  verificationStatusSchema,
} from '@crewline/contracts';
import * as z from 'zod';
import { deliveryStateSchema, undelivered } from '../delivery/delivery-state.ts';
import { runSchema } from '../runs/run-state.ts';
import { taskSchema } from '../tasks/task-state.ts';
import { briefSchema, earlierCheckSchema } from './brief.ts';
import { commit, count, reasonOf, text, texts } from './state-fields.ts';

const failure = reasonOf(failureCodes);

const testerSchema = z.object({
  stage: z.enum(['preparing', 'writing', 'collecting', 'resting']),
  /** What it was last asked for. */
  request: z.enum(['tests', 'ruling', 'more']),
  /** The commit that its folder started from, and that with its test files. Neither has any of the coders' work. */
  base: commit,
  snapshot: commit,
  files: texts,
  /** Whether it has given a check since it was last asked, and what it gave to task_complete. */
  hasAddedCheck: z.boolean(),
  result: text,
});

/** What the gate remembers from one run of the final checks to the next. */
const gateSchema = z.object({
  /** Whether each has had its one chance to supply what is missing. */
  askedTester: z.boolean(),
  askedCoder: z.boolean(),
  /** The tester's tests whose failure a coder has been shown, and those that the tester has ruled on. */
  revealed: texts,
  disputed: texts,
  corrections: z.array(retiredSchema),
  corrected: texts,
  /** Commands that have failed at some point, and what failed on the code of `head`. */
  suspects: texts,
  failedOn: z.object({ head: commit, tests: texts }),
  /** An earlier job's checks that passed before a rebase, and so get no excuse from the new base. */
  owed: texts.default([]),
  /** The latest failures were the same as those before them. */
  isRepeat: z.boolean(),
});

/** What a retry takes over, beside documents and code. */
const retrySchema = z.object({
  id: text,
  /** It keeps code that the earlier try wrote. */
  hasWork: z.boolean(),
  /** What agents are told about the earlier try. */
  note: text,
  /** `isOwn` says that the retried job made it, and did not inherit it. */
  checks: z.array(earlierCheckSchema.extend({ isOwn: z.boolean(), isReplaced: z.boolean() })),
  /** The phase that starts if the checks find a fault before any builder has been at work. */
  resumesAt: count.nullable(),
  /** Its first step is the checks, since the code may already be right. */
  verifiesFirst: z.boolean(),
  /** The user has read the result and wants it as it is, so no agent works on its gaps. */
  onlyDelivers: z.boolean().optional(),
});

/** What a bucket holds of a job. */
const storedSchema = z.object({
  /** Together they are its repository. */
  packs: texts,
  /** The versions of its history and its baseline. */
  parts: z.record(text, text),
  /** By lane: the disk that has its working folder, and that folder's latest save. */
  folders: z.record(text, z.object({ disk: text.nullable(), save: text.nullable() })),
});

const commonSchema = z.object({
  format: z.literal(STORED_FORMAT),
  id: text,
  owner: text,
  /** The tools of the MCP servers that its agents use. Null until an executor has asked for them. */
  mcpTools: z.array(mcpToolSchema).nullable(),
  createdAt: count,
  updatedAt: count,
  /** The `seq` of the last message. */
  seq: count,
  /** Null once a worker has taken the job up; until then, its place among its owner's queued jobs. */
  queueRank: count.nullable(),
  /** How many steps each lane has finished. Part of a step's id, so that no id is wanted twice. */
  epochs: z.record(text, count),
  /** Raised to abort the steps that are in flight. */
  cancels: count,
  runs: z.record(text, runSchema),
  /** `callId` is the `ask_user` call that waits for the answers. */
  inputs: z.array(z.object({ request: inputRequestSchema, lane: text, callId: text.nullable() })),
  /** A person's answer to a confirmation, kept until its lane's step has used it. */
  decisions: z.record(
    text,
    z.object({
      approved: z.boolean(),
      calls: z.array(shownCallSchema),
      refused: z.array(shownCallSchema).optional(),
    }),
  ),
  budget: budgetStateSchema,
  spend: z.record(text, z.object({ usage: usageSchema, modelMs: count })),
  pause: reasonOf(pauseCodes).nullable(),
  ending: z.object({ status: z.enum(finalStatuses), reason: failure.nullable(), at: count }).nullable(),
  /** An archived job's keys expire. One whose archive could not be written stays in Redis. */
  archive: z.enum(['due', 'written', 'failed', 'deleting', 'deleted']),
  stored: storedSchema.optional(),
  /** Digests of the latest commands that came with an Idempotency-Key. */
  requests: texts.optional(),
});

const buildSchema = commonSchema.extend({
  kind: z.literal('build'),
  brief: briefSchema,
  /** The first job of its line, if that is another. */
  thread: text.optional(),
  phaseIndex: count,
  stage: z.discriminatedUnion('kind', [
    z.object({ kind: z.enum(['preparing', 'running', 'approval', 'verifying']) }),
    /** While `resolving`, a coder works on the conflicts of a rebase. */
    z.object({ kind: z.enum(['delivering', 'rebasing', 'resolving']) }),
    z.object({ kind: z.literal('hooks'), when: z.enum(['before', 'after']) }),
    /** The builders are at work again, after a phase's findings or after the final checks. */
    z.object({ kind: z.literal('repairing'), after: z.enum(['findings', 'checks']) }),
  ]),
  /** Each finished phase's document, and the head of main when it was left. */
  phaseResults: z.array(z.object({ document: text, commit })),
  tasks: z.array(taskSchema),
  /** The commit that the job began from, the latest one on main, and the first one's compact map and project file. */
  project: z.object({
    /** What the user has: the commit that the first job of the line began from. */
    origin: commit.default(null),
    base: commit,
    head: commit,
    overview: text,
    setup: projectSetupSchema.nullable(),
  }),
  /** Null for a new project, and for one with nothing to install or test. */
  baseline: baselineSchema
    .extend({
      /** While `seeking`, an agent looks for commands that work. `trying` runs what it has found. */
      stage: z.enum(['installing', 'testing', 'seeking', 'trying', 'taken']),
      /** Tasks may start. */
      isReady: z.boolean(),
      isInstallBroken: z.boolean(),
      tries: count,
      hasPaused: z.boolean(),
    })
    .nullable(),
  /** What is not in the code: of the upload, with a null task, and of each task's work. */
  leftOut: z.array(leftOutSchema.extend({ task: count.nullable() })),
  tester: testerSchema.nullable(),
  /** What agents gave with add_check. */
  addedChecks: z.array(
    z.object({
      source: z.enum(['tester', 'coder']),
      task: count.nullable(),
      /** The run that gave it. */
      lane: text.optional(),
      requirement: text,
      command: text,
      isReplaced: z.boolean(),
    }),
  ),
  testEdits: z.array(testEditSchema),
  /** By run: what it has guessed, and what it says is not delivered. */
  remarks: z.record(text, z.object({ assumptions: texts, gaps: texts })),
  /** The current phase's findings, how often its result has gone back, and the head of main when it last did. */
  review: z.object({ findings: texts, returns: count, head: commit }),
  /** `commit` is `head` with the tester's files and the guides. It becomes the head of main when the job ends. */
  verification: findingsSchema.extend({
    status: verificationStatusSchema,
    head: commit,
    commit,
    repairs: count,
  }),
  gate: gateSchema,
  /** What the job before it left undone. A task that changes the code is told of these, and closes those it does not repeat. */
  earlierGaps: texts.default([]),
  retry: retrySchema.nullable().default(null),
  delivery: deliveryStateSchema.default(undelivered),
  steering: texts,
  /** How much of the steering an agent that can change the code has heard. */
  steeringHeard: count,
  toldOfUncovered: z.boolean(),
  /** Those not delivered yet, each with its request's JSON, and why the latest attempt failed. */
  webhooks: z.array(z.object({ lane: text, body: text, attempts: count, notBefore: count })),
  webhookError: text.nullable(),
});

/** It has one run, and ends only when it is deleted. */
const conversationSchema = commonSchema.extend({
  kind: z.literal('conversation'),
  title: text,
  agent: agentDefinitionSchema,
  /** The name of a mounted folder. */
  folder: text.nullable(),
  folderTitle: text.optional(),
  /** Work that the user asked for, other than an answer. */
  pendingAction: z.enum(['compact', 'undo']).nullable(),
  /** What became of the latest message. */
  answer: text.nullable(),
  failure: failure.nullable(),
  undo: undoSummarySchema.nullable(),
});

export const jobStateSchema = z.discriminatedUnion('kind', [buildSchema, conversationSchema]);

export type JobState = z.infer<typeof jobStateSchema>;
export type BuildState = z.infer<typeof buildSchema>;
export type ConversationState = z.infer<typeof conversationSchema>;
export type Retry = z.infer<typeof retrySchema>;
export type Tester = z.infer<typeof testerSchema>;
export type Stored = z.infer<typeof storedSchema>;
