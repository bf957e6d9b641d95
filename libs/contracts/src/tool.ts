import * as z from 'zod';
import type { PictureFile } from './picture.ts';

/**
 * What a call does to the world. Ordering, repeatability and confirmation follow from it.
 * A command is bounded when its arguments state its whole effect, as a file's path and content do.
 * One that `asksFirst` waits for a person under every policy, unless the operator names the tool.
 */
const impactSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('query') }),
  z.object({
    kind: z.literal('command'),
    reversible: z.boolean(),
    bounded: z.boolean(),
    idempotent: z.boolean(),
    asksFirst: z.literal(true).optional(),
  }),
]);

export type Impact = z.infer<typeof impactSchema>;

export interface ToolDeclaration<Arguments extends z.ZodObject = z.ZodObject> {
  name: string;
  description: string;
  arguments: Arguments;
  impact: Impact;
}

export function declareTool<Arguments extends z.ZodObject>(
  declaration: ToolDeclaration<Arguments>,
): ToolDeclaration<Arguments> {
  return declaration;
}

/** Whether a call that was started, and has no result, may simply run again. */
export function isRepeatable(impact: Impact): boolean {
  return impact.kind === 'query' || impact.idempotent;
}

export interface ToolResult {
  ok: boolean;
  /** What the model reads. A failure says what to do instead. */
  content: string;
  picture?: PictureFile;
}

/** A tool as a model is shown it; `parameters` is a JSON Schema. */
const toolSpecSchema = z.object({
  name: z.string(),
  description: z.string(),
  parameters: z.record(z.string(), z.unknown()),
});
export type ToolSpec = z.infer<typeof toolSpecSchema> & {
  /** Crewline checks its arguments itself, so a model needs only their names and types. */
  isBuiltIn?: true;
};

/** A tool of an MCP server. Its name is SERVER__TOOL, made safe for model providers and unique. */
export const mcpToolSchema = toolSpecSchema.extend({ server: z.string(), impact: impactSchema });
export type McpTool = z.infer<typeof mcpToolSchema>;

/** A failure that the model caused and can fix. Any other error in a tool is an infrastructure failure. */
export class ToolError extends Error {}
