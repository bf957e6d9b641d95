import {
  assignTaskTool,
  builtInTools,
  mcpToolsOf,
  taskCompleteTool,
  type AgentDefinition,
  type AssistantEntry,
  type McpTool,
  type ToolCall,
  type ToolDeclaration,
  type ToolSpec,
} from '@crewline/contracts';
import { parseArguments, toolSpec, unknownToolProblem } from './tool-arguments.ts';

/** What a service brings. Its model comes from the settings. */
export interface Agent {
  name: string;
  systemPrompt: string;
  tools: ToolDeclaration[];
  maxTurns: number;
  /** In a job that begins from code it also gets this prompt and these tools, and this limit instead. */
  onExistingCode?: { prompt: string; tools: ToolDeclaration[]; maxTurns: number };
}

export function withExistingCode(agent: Agent): Agent {
  if (!agent.onExistingCode) return agent;
  const { prompt, tools, maxTurns } = agent.onExistingCode;
  const systemPrompt = `${agent.systemPrompt.trim()}\n\n${prompt.trim()}`;
  return { name: agent.name, systemPrompt, tools: [...agent.tools, ...tools], maxTurns };
}

/** An agent as its model is shown it, and the declarations against which its calls are checked. */
export interface AgentSetup {
  system: string;
  specs: ToolSpec[];
  declarations: ToolDeclaration[];
}

/** Adds what configuration gives and `task_complete`, which every agent has, and names the tools in the prompt. */
export function setUpAgent(
  agent: Agent,
  definition: AgentDefinition | undefined,
  offered: McpTool[],
): AgentSetup {
  const added =
    definition?.tools.flatMap(
      (name): ToolDeclaration | [] =>
        (name === assignTaskTool.name ? assignTaskTool : builtInTools.get(name)) ?? [],
    ) ?? [];
  const declarations = [...new Set([...agent.tools, ...added, taskCompleteTool])];
  const remote = definition ? mcpToolsOf(definition, offered) : [];
  const specs = [
    ...declarations.map(toolSpec),
    ...remote.map(({ name, description, parameters }) => ({ name, description, parameters })),
  ];
  const naming = `Your only tools: ${specs.map(({ name }) => name).join(', ')}.`;
  const system = [agent.systemPrompt.trim(), definition?.prompt, naming].filter(Boolean).join('\n\n');
  return { system, specs, declarations };
}

/** Marks each call that must not run with what the model should do instead. */
export function vetCalls(setup: AgentSetup, reply: AssistantEntry): AssistantEntry {
  return { ...reply, calls: reply.calls.map((call) => ({ ...call, problem: problemWith(setup, call) })) };
}

function problemWith({ specs, declarations }: AgentSetup, call: ToolCall): string | undefined {
  if (call.problem) return call.problem;
  if (!specs.some(({ name }) => name === call.name)) return unknownToolProblem(call.name, specs);
  // An MCP server checks its own tools' arguments.
  const tool = declarations.find(({ name }) => name === call.name);
  const parsed = tool && parseArguments(tool, call.arguments);
  return parsed?.ok === false ? parsed.problem : undefined;
}
