import { errorMessage, mcpServerOf, mcpToolsOf, type McpTool } from '@crewline/contracts';
import { definitionsIn, type StepEvent } from '@crewline/pipeline';
import type { StepInput } from '../step-input.ts';

/** Asks the MCP servers that the agents name for their tools. The agents go on without those that are missing. */
export async function discoverTools({ state, mcp }: StepInput<'mcp'>): Promise<StepEvent<'discover'>> {
  const agents = definitionsIn(state);
  const wanted = [...new Set(agents.flatMap((agent) => agent.mcp))];
  const problems: string[] = [];

  async function toolsOf(server: string): Promise<McpTool[]> {
    try {
      const tools = await mcp.list(server);
      const named = wanted.filter((entry) => entry !== server && mcpServerOf(entry) === server);
      const missing = named.filter((entry) => !tools.some(({ name }) => name === entry));
      if (missing.length > 0) problems.push(`The MCP server ${server} has no tool ${missing.join(', ')}.`);
      return tools;
    } catch (error) {
      problems.push(`${errorMessage(error)} Going on without its tools.`);
      return [];
    }
  }

  const offered = (await Promise.all([...new Set(wanted.map(mcpServerOf))].map(toolsOf))).flat();
  const tools = [...new Set(agents.flatMap((agent) => mcpToolsOf(agent, offered)))];
  return { type: 'discovered', tools, problems };
}
