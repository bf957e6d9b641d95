import type { CrewlineClient } from '@crewline/client';
import type { McpServer } from '@modelcontextprotocol/server';
import * as z from 'zod';
import type { GatewayLink } from './gateway-link.ts';

const ANNOTATIONS = {
  reads: { readOnlyHint: true },
  changes: { readOnlyHint: false, destructiveHint: false },
  destroys: { readOnlyHint: false, destructiveHint: true },
};

interface Declaration<Shape> {
  name: string;
  description: string;
  /** Editors decide from this whether to ask their user first. */
  effect: keyof typeof ANNOTATIONS;
  input: Shape;
}

export type AddTool = <Shape extends z.ZodRawShape>(
  declaration: Declaration<Shape>,
  handle: (
    client: CrewlineClient,
    input: z.output<z.ZodObject<Shape>>,
    signal: AbortSignal,
  ) => Promise<string>,
) => void;

export const jobId = () => z.string().min(1).max(100).describe('As post_job gave it');

/** What a handler throws reaches the editor's agent as a failed call, with the error's message. */
export function toolAdder(server: McpServer, link: GatewayLink): AddTool {
  return ({ name, description, effect, input }, handle) => {
    // Strict, so that a misspelt `check` is not dropped in silence.
    const schema = z.strictObject(input);
    const inputSchema: z.ZodType = schema;
    server.registerTool(
      name,
      { description, inputSchema, annotations: ANNOTATIONS[effect] },
      async (given, { mcpReq }) => {
        const text = await link.use((client) => handle(client, schema.parse(given), mcpReq.signal));
        return { content: [{ type: 'text', text }] };
      },
    );
  };
}
