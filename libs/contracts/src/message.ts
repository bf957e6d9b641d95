import * as z from 'zod';
import type { Metadata } from './log-event.ts';

export const messageTypes = [
  'input',
  'document',
  'task',
  'result',
  'feedback',
  'question',
  'tool_call',
  'tool_result',
  'status',
] as const;

export const messageSchema = z.object({
  /** The id of its entry in both Redis streams. */
  id: z.string(),
  jobId: z.string(),
  seq: z.int(),
  sender: z.string(),
  receiver: z.string(),
  type: z.enum(messageTypes),
  content: z.string(),
  metadata: z.record(z.string(), z.unknown()),
  timestamp: z.iso.datetime(),
});
export type Message = z.infer<typeof messageSchema> & { metadata: Metadata };
export type NewMessage = Omit<Message, 'id' | 'metadata'> & { metadata: Metadata };

export const messageIdSchema = z.string().regex(/^\d{1,16}(-\d{1,16})?$/, 'must be the id of a message');

export const messageFilterSchema = z.object({
  sender: z.string().optional(),
  receiver: z.string().optional(),
  between: z
    .string()
    .regex(/^[^,]+,[^,]+$/, 'must be two names, as in planner,coder')
    .optional(),
  /** Sent or received by this party. */
  agent: z.string().optional(),
  type: z.enum(messageTypes).optional(),
  task: z.coerce.number().int().optional(),
  /** The id of a job or a conversation. */
  job: z.string().optional(),
});
export type MessageFilter = z.infer<typeof messageFilterSchema>;

export function matchesFilter(message: Message, filter: MessageFilter): boolean {
  const { sender, receiver } = message;
  return (
    (filter.sender ?? sender) === sender &&
    (filter.receiver ?? receiver) === receiver &&
    (filter.job ?? message.jobId) === message.jobId &&
    (filter.type ?? message.type) === message.type &&
    (filter.task === undefined || filter.task === message.metadata.task) &&
    (filter.agent === undefined || [sender, receiver].includes(filter.agent)) &&
    (filter.between === undefined ||
      [`${sender},${receiver}`, `${receiver},${sender}`].includes(filter.between))
  );
}

export function compareMessageIds(a: string, b: string): number {
  const [timeA = 0, countA = 0] = a.split('-').map(Number);
  const [timeB = 0, countB = 0] = b.split('-').map(Number);
  return timeA - timeB || countA - countB;
}

/** Nothing follows it in its job's log. */
export function isLastMessage(message: Message): boolean {
  return message.metadata.event === 'job_ended';
}

/** Provisional text of a model call in flight. It is not stored; the message that follows is what counts. */
export const deltaSchema = z.object({
  run: z.string(),
  agent: z.string(),
  task: z.int().nullable(),
  /** Differs for each model call. */
  call: z.string(),
  /** The `seq` of the last message before this call began. */
  afterSeq: z.int(),
  /** How many characters of this call came before. */
  offset: z.int(),
  text: z.string(),
});
export type Delta = z.infer<typeof deltaSchema>;
