import type { ToolDeclaration, ToolSpec } from '@crewline/contracts';
import * as z from 'zod';

const specs = new WeakMap<ToolDeclaration, ToolSpec>();

export function toolSpec(tool: ToolDeclaration): ToolSpec {
  const spec = specs.get(tool) ?? {
    name: tool.name,
    description: tool.description,
    parameters: z.toJSONSchema(tool.arguments, { io: 'input' }),
    isBuiltIn: true,
  };
  specs.set(tool, spec);
  return spec;
}

/** As in `read_file(file_path, offset?, limit?)`. */
function signature({ name, parameters }: ToolSpec): string {
  const required = Array.isArray(parameters.required) ? parameters.required : [];
  const fields = Object.keys(parameters.properties ?? {});
  return `${name}(${fields.map((field) => (required.includes(field) ? field : `${field}?`)).join(', ')})`;
}

export type ParsedArguments<Value> = { ok: true; value: Value } | { ok: false; problem: string };

export function parseArguments<Arguments extends z.ZodObject>(
  tool: ToolDeclaration<Arguments>,
  input: unknown,
): ParsedArguments<z.output<Arguments>> {
  const parsed = tool.arguments.safeParse(input, {
    error: (issue) => (issue.input === undefined ? 'is missing' : undefined),
  });
  if (parsed.success) return { ok: true, value: parsed.data };
  const faults = parsed.error.issues.map((issue) => `${issue.path.join('.')}: ${issue.message}`).join('; ');
  return {
    ok: false,
    problem: `Not run. Bad arguments (${faults}). Call it again as ${signature(toolSpec(tool))}.`,
  };
}

export function unknownToolProblem(name: string, tools: readonly ToolSpec[]): string {
  return `There is no tool named "${name}". Use one of: ${tools.map(signature).join(', ')}.`;
}
