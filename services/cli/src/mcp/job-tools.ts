import type { CrewlineClient } from '@crewline/client';
import { jobStatuses, limits, oneLine, printable, replySchema, type InputRequest } from '@crewline/contracts';
import { loadSettings } from '@crewline/settings';
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { budgetFrom } from '../commands/flags.ts';
import { draftJob } from '../draft-job.ts';
import { retryJob } from '../retry-job.ts';
import { statusWords } from '../terminal/job-text.ts';
import { progressSince, report } from './job-report.ts';
import { jobId, type AddTool } from './tool-adder.ts';

/** Clients commonly give up on a call after 60 s. */
const WAIT_SECONDS = { usual: 20, most: 30 };

const budget = () => ({
  budget_tokens: z.int().positive().optional().describe('Pause at this many tokens in all'),
  budget_usd: z.number().positive().optional().describe('Pause at this cost in all'),
});

const delivery = () => ({
  attempts: z
    .int()
    .min(1)
    .max(limits.attempts)
    .optional()
    .describe('Coders for each task; the best attempt is kept'),
  push: z
    .boolean()
    .optional()
    .describe("Push a new branch to the project's repository. Only if the user asks"),
  pr: z.boolean().optional().describe('Push, and open a pull request. Only if the user asks'),
  branch: z.string().optional().describe('The branch to push to'),
});

export function addJobTools(add: AddTool): void {
  addPostingTools(add);
  addReplyTools(add);
  addControlTools(add);
}

function addPostingTools(add: AddTool): void {
  add(
    {
      name: 'post_job',
      description: 'Start building a software idea, or a change to a project. It spends model tokens.',
      effect: 'changes',
      input: {
        idea: z
          .string()
          .optional()
          .describe("What to build, in the user's words. Needed unless there is an issue"),
        issue: z.string().optional().describe("An issue's URL, which gives the idea and the repository"),
        attach: z
          .array(z.string())
          .optional()
          .describe('Paths of pictures or text documents that belong to the idea'),
        approval: z
          .enum(['required', 'auto'])
          .default('required')
          .describe('auto skips questions and approval'),
        check: z.string().optional().describe('A shell command that must pass on the result'),
        from: z
          .string()
          .optional()
          .describe("A project's folder, which is only read, a git URL[#REF], or an earlier job's id"),
        protect: z.array(z.string()).optional().describe('Globs of existing files that must not change'),
        retire: z
          .array(z.string())
          .optional()
          .describe('Parts of the names of old tests that the user lets change'),
        setup: z.string().optional().describe("The project's install command, if its files do not show it"),
        test: z.string().optional().describe("The command that runs the project's suite, likewise"),
        pipeline: z.string().optional(),
        ...delivery(),
        ...budget(),
      },
    },
    async (client, { idea, approval, budget_tokens: budgetTokens, budget_usd: budgetUsd, ...rest }) => {
      const { post, warnings } = await draftJob(loadSettings(), [idea ?? ''], {
        ...rest,
        yes: approval === 'auto',
        budgetTokens,
        budgetUsd,
      });
      return [...warnings.map(printable), report(await post(client))].join('\n');
    },
  );

  add(
    {
      name: 'retry_job',
      description:
        'Post a job that goes on from a failed, cancelled or unverified one. It spends model tokens.',
      effect: 'changes',
      input: {
        job_id: jobId(),
        feedback: z.string().default('').describe("What to do differently, in the user's words"),
        check: z.string().optional().describe('A check in the place of the earlier one'),
        from_phase: z.string().optional().describe('Do this phase again, and those after it'),
        ...delivery(),
        ...budget(),
      },
    },
    async (
      client,
      {
        job_id: id,
        feedback,
        from_phase: fromPhase,
        budget_tokens: budgetTokens,
        budget_usd: budgetUsd,
        ...rest
      },
    ) =>
      report(
        await retryJob(loadSettings(), client, id, feedback, { ...rest, fromPhase, budgetTokens, budgetUsd }),
      ),
  );

  const lastSeen = new Map<string, string | undefined>();
  add(
    {
      name: 'wait_for_job',
      description:
        'Wait until a job ends, pauses or needs a reply, or the time is up. Returns what is new since the last wait, and what to do next.',
      effect: 'reads',
      input: {
        job_id: jobId(),
        seconds: z.number().min(0).max(WAIT_SECONDS.most).default(WAIT_SECONDS.usual),
      },
    },
    async (client, { job_id: id, seconds }, signal) => {
      const job = await client.job(id, { wait: seconds, signal });
      const progress = await progressSince(client, id, lastSeen.get(id));
      if (!signal.aborted) lastSeen.set(id, progress.last);
      return `${progress.text}\n\n${report(job)}`;
    },
  );

  add(
    {
      name: 'list_jobs',
      description: 'List jobs, newest first.',
      effect: 'reads',
      input: { status: z.enum(jobStatuses).optional(), cursor: z.string().optional() },
    },
    async (client, query) => {
      const { items, next } = await client.jobs({ ...query, limit: 20 });
      const lines = items.map(
        (job) => `${job.id}  ${statusWords(job)}  ${oneLine(printable(job.idea), 100)}`,
      );
      return [...lines, ...(next ? [`More: cursor ${next}`] : [])].join('\n') || 'No jobs.';
    },
  );
}

/** An id is never used twice, so a reply that carries it reaches the request that was looked at here. */
async function openInput(client: CrewlineClient, id: string, inputId: string): Promise<InputRequest> {
  const job = await client.job(id);
  if (job.input?.id !== inputId) throw new Error(`The job does not wait for that input.\n${report(job)}`);
  return job.input;
}

function addReplyTools(add: AddTool): void {
  const waiting = { job_id: jobId(), input_id: z.string().describe('As wait_for_job gave it') };
  add(
    {
      name: 'reply_to_job',
      description:
        "Answer a job's questions, or approve or revise its document. deny refuses calls that wait for confirmation, and otherwise cancels the job. It cannot allow calls.",
      effect: 'changes',
      input: {
        ...waiting,
        type: z.enum(['answer', 'approve', 'revise', 'deny']),
        answers: z.array(z.string()).optional().describe('For answer: in order; "" takes the default'),
        feedback: z.string().optional().describe('For revise: what to change'),
      },
    },
    async (client, { job_id: id, input_id: inputId, ...given }) => {
      const input = await openInput(client, id, inputId);
      if (input.type === 'confirmation' && given.type !== 'deny')
        throw new Error('Only the user can allow these calls. Ask them; then use allow_calls, or deny.');
      const reply = replySchema.safeParse({ ...given, inputId });
      if (!reply.success) throw new Error(z.prettifyError(reply.error));
      return report(await client.reply(id, reply.data));
    },
  );

  add(
    {
      name: 'allow_calls',
      description:
        "Destructive: lets a job run the calls that wait for a person's confirmation, which may not be undone. Never decide this yourself: show the calls to the user, and use this only after their yes.",
      effect: 'destroys',
      input: {
        ...waiting,
        // Repeated here so that the editor's own prompt shows its user what they are allowing.
        calls: z
          .array(z.object({ name: z.string(), arguments: z.record(z.string(), z.unknown()) }))
          .describe('The calls, exactly as wait_for_job gave them'),
      },
    },
    async (client, { job_id: id, input_id: inputId, calls }) => {
      const input = await openInput(client, id, inputId);
      if (input.type !== 'confirmation') throw new Error('No calls wait. Use reply_to_job.');
      if (!isDeepStrictEqual(calls, input.calls))
        throw new Error('These are not the calls that wait. Copy them exactly from wait_for_job.');
      return report(await client.reply(id, { type: 'approve', inputId }));
    },
  );
}

function addControlTools(add: AddTool): void {
  add(
    {
      name: 'steer_job',
      description: "Put a steering note into the next turn of a job's agents.",
      effect: 'changes',
      input: { job_id: jobId(), text: z.string() },
    },
    async (client, { job_id: id, text }) => report(await client.steer(id, text)),
  );
  add(
    {
      name: 'resume_job',
      description: 'Go on with a paused job, with a new budget if it ran out.',
      effect: 'changes',
      input: { job_id: jobId(), ...budget() },
    },
    async (client, { job_id: id, budget_tokens: budgetTokens, budget_usd: budgetUsd }) =>
      report(await client.resume(id, budgetFrom({ budgetTokens, budgetUsd }))),
  );
  add(
    {
      name: 'cancel_job',
      description: 'Stop a job for good. What it has built can still be saved.',
      effect: 'destroys',
      input: { job_id: jobId() },
    },
    async (client, { job_id: id }) => report(await client.cancel(id)),
  );
}
