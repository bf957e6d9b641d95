import * as z from 'zod';
import { limits } from './limits.ts';
import { pictureSchema } from './picture.ts';

export const attachmentSchema = z.union([pictureSchema, z.object({ name: z.string(), text: z.string() })]);
export type Attachment = z.infer<typeof attachmentSchema>;

const name = z.string().regex(/^\P{Cc}{1,200}$/u, 'must be one line of up to 200 characters');

export const attachmentRequestSchema = z
  .strictObject({
    name,
    data: z.base64('must be in base64').optional().describe('A picture or a text document, in base64'),
    text: z.string().max(limits.attachedCharacters).optional().describe('A text document, as it is'),
  })
  .refine(({ data, text }) => (data === undefined) !== (text === undefined), 'must have either data or text');
export type AttachmentRequest = z.infer<typeof attachmentRequestSchema>;
