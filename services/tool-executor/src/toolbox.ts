// The tools of one run, each bound to the place where it works.
import { ToolRegistry } from '@crewline/agent';
import {
  searchKnowledgeTool,
  ToolError,
  type Impact,
  type ToolCall,
  type ToolResult,
} from '@crewline/contracts';
import { definitionOf, runOf } from '@crewline/pipeline';
import { mountedPath } from '@crewline/settings';
import { mkdir } from 'node:fs/promises';
import type { Chore } from './chore.ts';
import { hideFoundSecrets, revealArguments } from './guard-secrets.ts';
import { calculate } from './tools/calculate.ts';
import { commandTools } from './tools/command/index.ts';
import { desktopHandlers, previewCall, type DesktopContext } from './tools/desktop/handlers.ts';
import { fileTools } from './tools/files/index.ts';
import { searchKnowledge, type KnowledgeContext } from './tools/knowledge/search-knowledge.ts';

type Context = DesktopContext & KnowledgeContext;

const projectTools = new ToolRegistry<Context>([...fileTools, ...commandTools, calculate, searchKnowledge]);
const desktopTools = new ToolRegistry<Context>([...desktopHandlers, calculate, searchKnowledge]);

export const UNMOUNTED = 'the operator has not mounted this folder on the tool executor';

export interface Toolbox {
  impactOf: (name: string) => Impact;
  run: (call: ToolCall) => Promise<ToolResult>;
  /** What a call would do if it ran now, where its arguments do not say it all. */
  preview: (call: ToolCall) => Promise<string | undefined>;
}

export async function openToolbox(chore: Chore): Promise<Toolbox> {
  const { state, step, folder, sandbox, signal, mcp, secrets } = chore;
  const isDesktop = typeof state.chat?.folder === 'string';
  const registry = isDesktop ? desktopTools : projectTools;
  const place = isDesktop ? personalFolder(chore) : await projectFolder(chore);
  const contextFor = ({ id }: ToolCall, where: string): Context => ({
    folder: where,
    cacheFolder: folder.cache,
    outputFolder: folder.longOutput(step.lane),
    screenshotFolder: folder.screenshots,
    journalFolder: folder.journal,
    knowledgeFolder: definitionOf(state, runOf(state, step.lane).agent)?.knowledge ?? null,
    callId: id,
    sandbox,
    signal,
  });
  const remote = (name: string) => state.mcpTools?.find((tool) => tool.name === name);

  async function run(call: ToolCall): Promise<ToolResult> {
    const tool = remote(call.name);
    // A server is never sent what a placeholder stands for.
    if (tool) return mcp.call(tool, call.arguments, signal);
    if (!place) return { ok: false, content: `Not run: ${UNMOUNTED}. Tell the user.` };
    const result = await registry.run(call.name, revealArguments(secrets, call), contextFor(call, place));
    return isDesktop || call.name === searchKnowledgeTool.name ? hideFoundSecrets(call, result) : result;
  }

  return {
    impactOf: (name) => remote(name)?.impact ?? registry.impactOf(name),
    async run(call) {
      const result = await run(call).catch((error: unknown) => {
        if (error instanceof ToolError) return { ok: false, content: error.message };
        throw error;
      });
      return { ...result, content: secrets.hide(result.content) };
    },
    preview: async (call) =>
      isDesktop && place ? previewCall(call.name, call.arguments, contextFor(call, place)) : undefined,
  };
}

/** Looked up at every step, so that a folder which the operator takes away is out of reach at once. */
export function personalFolder({ settings, state }: Chore): string | undefined {
  return state.chat?.folder ? mountedPath(settings, state.owner, state.chat.folder) : undefined;
}

/** A task works in its own folder, and so does a conversation. Any other run sees the project as it is merged. */
async function projectFolder({ state, step, folder }: Chore): Promise<string> {
  const checkout = folder.checkout(step.lane);
  if (state.chat) {
    await mkdir(checkout.folder, { recursive: true });
  } else if (runOf(state, step.lane).task === null) {
    await folder.repository.ensure();
    await checkout.update(state.project.head);
  }
  return checkout.folder;
}
