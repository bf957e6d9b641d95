import { ToolRegistry } from '@crewline/agent';
import { calculate } from './calculate/calculate.ts';
import { commandTools } from './command/index.ts';
import { desktopHandlers, type DesktopContext } from './desktop/handlers.ts';
import { fileTools } from './files/index.ts';
import { searchKnowledge, type KnowledgeContext } from './knowledge/search-knowledge.ts';

export { pageCheckerOptions } from './command/index.ts';
export { previewCall, undo } from './desktop/handlers.ts';
export { McpServers } from './mcp/servers.ts';

/** Each tool's own type names the part of this that it uses. */
export type CallContext = DesktopContext & KnowledgeContext;

const generalTools = [calculate, searchKnowledge];

export const projectTools = new ToolRegistry<CallContext>([...fileTools, ...commandTools, ...generalTools]);
export const desktopTools = new ToolRegistry<CallContext>([...desktopHandlers, ...generalTools]);
