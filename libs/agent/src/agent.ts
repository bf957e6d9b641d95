import {
  askUserTool,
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
  /** Its work and its prompt with a model that is asked for plain replies. Without this it calls tools as text. */
  plain?: { part: 'writes' | 'builds' | 'tests'; prompt: string } | { part: 'plans' };
}

const NOBODY_TO_ASK =
  'The user cannot be asked in this job. Decide each open question yourself, and give it to task_complete as an assumption.';

export function withExistingCode(agent: Agent): Agent {
  if (!agent.onExistingCode) return agent;
  const { prompt, tools, maxTurns } = agent.onExistingCode;
  const systemPrompt = `${agent.systemPrompt.trim()}\n\n${prompt.trim()}`;
  return { ...agent, systemPrompt, tools: [...agent.tools, ...tools], maxTurns };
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
  mayAsk = true,
): AgentSetup {
  const added =
    definition?.tools.flatMap(
      (name): ToolDeclaration | [] =>
        (name === assignTaskTool.name ? assignTaskTool : builtInTools.get(name)) ?? [],
    ) ?? [];
  const declarations = [...new Set([...agent.tools, ...added, taskCompleteTool])];
  const remote = definition ? mcpToolsOf(definition, offered) : [];
  // A call that comes all the same gets its own defaults as answers.
  const isWithheld = (tool: ToolDeclaration) => tool === askUserTool && !mayAsk;
  const specs = [
    ...declarations.filter((tool) => !isWithheld(tool)).map(toolSpec),
    ...remote.map(({ name, description, parameters }) => ({ name, description, parameters })),
  ];
  const naming = `Your only tools: ${specs.map(({ name }) => name).join(', ')}.`;
  const system = [
    agent.systemPrompt.trim(),
    definition?.prompt,
    declarations.some(isWithheld) && NOBODY_TO_ASK,
    naming,
  ]
    .filter(Boolean)
    .join('\n\n');
  return { system, specs, declarations };
}

/** Marks each call that must not run with what the model should do instead. */
export function vetCalls(setup: AgentSetup, reply: AssistantEntry): AssistantEntry {
  return { ...reply, calls: reply.calls.map((call) => ({ ...call, problem: problemWith(setup, call) })) };
}

function problemWith({ specs, declarations }: AgentSetup, call: ToolCall): string | undefined {
  if (call.problem) return call.problem;
  const tool = declarations.find(({ name }) => name === call.name);
  if (!tool && !specs.some(({ name }) => name === call.name)) return unknownToolProblem(call.name, specs);
  // An MCP server checks its own tools' arguments.
  const parsed = tool && parseArguments(tool, call.arguments);
  return parsed?.ok === false ? parsed.problem : undefined;
}
