import * as z from 'zod';
import { attachmentRequestSchema } from './attachment.ts';
import { boundedText } from './bounded-text.ts';
import { limits } from './limits.ts';
import { commandSchema, projectSetupSchema, variablesSchema } from './project-setup.ts';
import { deliverSchema, repositorySchema } from './repository.ts';

/** A path that stays inside a project and out of git's own files. */
export function isProjectPath(path: string): boolean {
  const isPlain = (part: string) =>
    !['', '.', '..', '.git'].includes(part.toLowerCase()) && new TextEncoder().encode(part).length <= 255;
  return path.length <= 1024 && !path.includes('\0') && path.split('/').every(isPlain);
}

const filesSchema = z.record(z.string(), z.string()).check(({ value, issues }) => {
  const paths = Object.keys(value);
  const refuse = (message: string, ...path: string[]) =>
    issues.push({ code: 'custom', message, path, input: value });
  if (paths.length > limits.inlineFiles) {
    refuse(`holds more than the limit of ${limits.inlineFiles} files; use an upload`);
    return;
  }
  for (const path of paths) {
    if (!isProjectPath(path)) refuse('must be a relative path without "." or ".." or ".git" in it', path);
    if (paths.some((other) => other.startsWith(`${path}/`))) refuse('is both a file and a folder', path);
  }
});

export const budgetSchema = z.strictObject({
  tokens: z.int().positive().optional(),
  usd: z.number().positive().optional(),
});
export type BudgetRequest = z.infer<typeof budgetSchema>;

const webhookUrl = z.url({ protocol: /^https?$/, error: 'must be an http or https URL' }).max(2_000);
export const webhookSecretSchema = z
  .string()
  .regex(
    /^(whsec_)?([A-Za-z0-9+/]{4}){6,64}([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$/,
    'must be whsec_ and at least 24 bytes in base64',
  );

export const jobRequestSchema = z.strictObject({
  idea: boundedText(limits.ideaCharacters),
  attachments: z.array(attachmentRequestSchema).max(limits.attachments).optional(),
  approval: z.enum(['required', 'auto']).default('required'),
  check: commandSchema.optional(),
  ...projectSetupSchema.shape,
  /** Credentials for a private registry. They reach only the install of the code that the job begins from. */
  installEnv: variablesSchema.optional(),
  files: filesSchema.optional(),
  upload: z.string().optional(),
  /** It is fetched, unless `upload` holds a copy of it. */
  repository: repositorySchema.optional(),
  deliver: deliverSchema.optional(),
  /** The repository's issue that a pull request of this job, or of one after it, closes. */
  issue: deliverSchema.shape.issue,
  protect: z.array(boundedText(500)).max(limits.protectedGlobs).default([]),
  /** Old tests whose names hold one of these may be changed or removed. */
  retire: z.array(boundedText(500)).max(limits.protectedGlobs).default([]),
  /** How many coders get each task at once. A follow-up keeps its parent's. */
  attempts: z.int().min(1).max(limits.attempts).optional(),
  parent: z.string().optional(),
  /** Null stands for the parent's, or else for the gateway's default. */
  pipeline: z.string().nullable().default(null),
  budget: budgetSchema.optional(),
  webhook: z
    .union([webhookUrl, z.strictObject({ url: webhookUrl, secret: webhookSecretSchema.optional() })])
    .optional(),
});
export type JobRequest = z.input<typeof jobRequestSchema>;
export type ParsedJobRequest = z.output<typeof jobRequestSchema>;

export const retryRequestSchema = z.strictObject({
  feedback: boundedText(limits.replyCharacters).optional(),
  /** Each takes the place of the user's earlier one, which null removes. */
  check: commandSchema.nullish(),
  setup: commandSchema.nullish(),
  test: commandSchema.nullish(),
  budget: budgetSchema.optional(),
  /** The work of this phase, and of those after it, is done again. */
  fromPhase: z.string().optional(),
  attempts: jobRequestSchema.shape.attempts,
  /** Without it, as the job was asked to. Null for no delivery. */
  deliver: deliverSchema.nullable().optional(),
});
export type RetryRequest = z.infer<typeof retryRequestSchema>;

const inputId = z.string().optional();
export const replySchema = z.discriminatedUnion('type', [
  z.strictObject({
    inputId,
    type: z.literal('approve'),
    /** At an approval: the document as the user has edited it. */
    document: boundedText(limits.ideaCharacters).optional(),
    /** At a confirmation: the calls to allow, counted from 1. The others are refused. */
    only: z.array(z.int().positive()).max(limits.pageSize).optional(),
  }),
  z.strictObject({ inputId, type: z.literal('deny') }),
  z.strictObject({ inputId, type: z.literal('revise'), feedback: boundedText(limits.replyCharacters) }),
  z.strictObject({
    inputId,
    type: z.literal('answer'),
    /** An empty or missing answer takes the question's default. */
    answers: z.array(z.string().max(limits.replyCharacters)).max(5),
  }),
]);
export type Reply = z.infer<typeof replySchema>;

export const steerSchema = z.strictObject({ text: boundedText(limits.replyCharacters) });
export const resumeSchema = z.strictObject({ budget: budgetSchema.optional() });

export const problemSchema = z.object({
  type: z.string(),
  title: z.string(),
  status: z.int(),
  code: z.string(),
  detail: z.string(),
  errors: z.array(z.object({ field: z.string(), message: z.string() })).optional(),
});
export type Problem = z.infer<typeof problemSchema>;
