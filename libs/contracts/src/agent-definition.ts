import * as z from 'zod';
import { checkPageTool } from './command-tools.ts';
import { askUserTool } from './control-tools.ts';
import { desktopTools } from './desktop-tools.ts';
import { calculateTool, searchKnowledgeTool } from './general-tools.ts';
import type { McpTool, ToolDeclaration } from './tool.ts';
import { editFileTool, readFileTool, workspaceTools, writeFileTool } from './workspace-tools.ts';

/** An agent as configuration gives it. A builder's holds only what is added to its own prompt and tools. */
export const agentDefinitionSchema = z.object({
  name: z.string(),
  prompt: z.string(),
  /** Names of built-in tools. */
  tools: z.array(z.string()),
  /** Each is SERVER, for all of its tools, or SERVER__TOOL. */
  mcp: z.array(z.string()),
  /** The folder that `search_knowledge` reads. */
  knowledge: z.string().nullable(),
  /** Null leaves the choice to the settings of the service that runs it. */
  model: z.string().nullable(),
  maxTurns: z.number().nullable(),
});

export type AgentDefinition = z.infer<typeof agentDefinitionSchema>;

const declarations = [
  ...workspaceTools,
  checkPageTool,
  ...desktopTools,
  calculateTool,
  searchKnowledgeTool,
  askUserTool,
];

/** The tools that configuration can give to an agent. */
export const builtInTools = new Map<string, ToolDeclaration>(declarations.map((tool) => [tool.name, tool]));

const hasAny = (names: string[], tools: ToolDeclaration[]) =>
  tools.some((tool) => tool !== readFileTool && names.includes(tool.name));

/** Whether these tools work on a person's own folder, or on a project. `read_file` serves both. */
export const usesDesktop = (names: string[]) => hasAny(names, desktopTools);
export const usesProject = (names: string[]) => hasAny(names, [...workspaceTools, checkPageTool]);
export const writesFiles = (names: string[]) => hasAny(names, [writeFileTool, editFileTool]);

export function mcpServerOf(entry: string): string {
  return entry.split('__', 1)[0] ?? entry;
}

export function mcpToolsOf({ mcp }: AgentDefinition, offered: McpTool[]): McpTool[] {
  return offered.filter(({ server, name }) => mcp.includes(server) || mcp.includes(name));
}
