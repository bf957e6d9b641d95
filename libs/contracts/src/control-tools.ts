import * as z from 'zod';
import { limits } from './limits.ts';
import { declareTool, type Impact } from './tool.ts';

// These tools change only the job's state, so the pipeline handles them, not the executor.
const impact: Impact = { kind: 'command', reversible: true, bounded: true, idempotent: true };

/** The pipeline's own tasks are numbered from here while a planner is still to come, which counts from 1. */
export const FIRST_EARLY_TASK = 901;

/** A follow-up numbers its parent's checks from here, so that `replaces` can name them. */
export const FIRST_EARLIER_CHECK = 1001;

const command = z
  .string()
  .max(limits.commandCharacters)
  .refine((text) => !text.includes('\0'), 'must not hold a NUL character');

export const taskCompleteTool = declareTool({
  name: 'task_complete',
  description: 'End your work and hand over the result.',
  arguments: z.object({
    result: z.string().regex(/\S/, 'must not be empty'),
    assumptions: z.array(z.string()).optional().describe('Guesses that the user should know of'),
    gaps: z.array(z.string()).optional().describe('Asked for, and not delivered'),
  }),
  impact,
});

export const addCheckTool = declareTool({
  name: 'add_check',
  description: 'Register a shell command that tests one requirement, or "all".',
  arguments: z.object({
    requirement: z.string().max(500),
    command: command.refine((text) => text.trim() !== '', 'must not be empty'),
  }),
  impact,
});

export const reportFindingTool = declareTool({
  name: 'report_finding',
  description: 'Report one fault, which goes back for repair.',
  arguments: z.object({ file: z.string(), problem: z.string().min(1), fix: z.string().optional() }),
  impact,
});

export const askUserTool = declareTool({
  name: 'ask_user',
  description: 'Ask the user up to five questions, each with the answer that you would assume.',
  arguments: z.object({
    questions: z
      .array(z.object({ question: z.string().min(1), default: z.string() }))
      .min(1)
      .max(5),
  }),
  impact,
});

export const assignTaskTool = declareTool({
  name: 'assign_task_to_coder',
  description: 'Give one task to a coder. Returns when the task has ended.',
  arguments: z.object({
    task_number: z
      .int()
      .min(1)
      .max(FIRST_EARLIER_CHECK - 1)
      .describe('1, 2, 3...; never reused'),
    task_title: z.string().min(1).max(500).describe('Short and imperative'),
    task_description: z.string().min(1),
    depends_on: z
      .array(z.int())
      .optional()
      .describe('Tasks that must be merged first. Default: all earlier ones. [] starts at once'),
    requirements: z.array(z.string()).optional().describe('FR ids that the check exercises'),
    check: command.optional().describe('Shell command that exits 0 only when the task is right'),
    replaces: z.int().optional().describe('An earlier task whose check was wrong; that check is retired'),
  }),
  impact,
});
export type Assignment = z.infer<typeof assignTaskTool.arguments>;
