import * as z from 'zod';
import { boundedText } from './bounded-text.ts';
import { budgetStateSchema, inputRequestSchema } from './job.ts';
import { limits } from './limits.ts';
import { reasonSchema } from './reason.ts';
import { budgetSchema } from './requests.ts';
import { usageSchema } from './usage.ts';

export function isConversationId(id: string): boolean {
  return /^conv_[0-9a-z]{26}$/.test(id);
}

export const undoSummarySchema = z.object({
  /** How many changes were taken back, and how many could not be. */
  restored: z.int(),
  notRestored: z.int(),
  /** The first 200 of those that could not be. */
  problems: z.array(z.object({ what: z.string(), why: z.string() })),
});
export type UndoSummary = z.infer<typeof undoSummarySchema>;

export const conversationSchema = z.object({
  id: z.string(),
  /** The start of its first message. */
  title: z.string(),
  agent: z.string(),
  /** Null while the settings choose it. */
  model: z.string().nullable(),
  system: z.string(),
  /** The name of the mounted folder that it works in. */
  folder: z.string().nullable(),
  /** What a person calls that folder. */
  folderTitle: z.string().nullable(),
  status: z.enum(['idle', 'running', 'input_required', 'paused']),
  input: inputRequestSchema.nullable(),
  /** Why it waits, or why its latest message got no answer. */
  reason: reasonSchema.nullable(),
  /** The answer to its latest message, once there is one. */
  answer: z.string().nullable(),
  /** What the latest undo did. */
  undo: undoSummarySchema.nullable(),
  budget: budgetStateSchema,
  usage: usageSchema,
  messageCount: z.int(),
  createdAt: z.iso.datetime(),
  updatedAt: z.iso.datetime(),
});
export type Conversation = z.infer<typeof conversationSchema>;

const swappable = {
  model: boundedText(200).optional(),
  system: boundedText(limits.ideaCharacters).optional(),
};

export const conversationRequestSchema = z.strictObject({
  agent: z.string().default('assistant'),
  ...swappable,
  folder: z.string().optional(),
  budget: budgetSchema.optional(),
  /** A first message. */
  text: boundedText(limits.ideaCharacters).optional(),
});
export type ConversationRequest = z.input<typeof conversationRequestSchema>;

export const conversationChangeSchema = z.strictObject({
  ...swappable,
  /** Null goes back to the model that the settings choose. */
  model: swappable.model.nullable(),
  history: z.enum(['compact', 'reset']).optional(),
});
export type ConversationChange = z.infer<typeof conversationChangeSchema>;

export const saySchema = z.strictObject({ text: boundedText(limits.ideaCharacters) });

/** The names that a caller can choose from. */
export const catalogSchema = z.object({
  pipelines: z.array(z.object({ name: z.string(), phases: z.array(z.string()) })),
  agents: z.array(z.object({ name: z.string(), needsFolder: z.boolean() })),
  folders: z.array(z.string()),
  /** The name of the caller's key, the git hosts that it may use, and a job's budget if it names none. */
  caller: z.string(),
  gitHosts: z.array(z.string()),
  budgetTokens: z.int(),
});
export type Catalog = z.infer<typeof catalogSchema>;
