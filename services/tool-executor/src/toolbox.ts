// The tools of one run, each bound to the place where it works.
import {
  runCommandTool,
  searchKnowledgeTool,
  ToolError,
  writesFiles,
  type Impact,
  type ToolCall,
  type ToolResult,
} from '@crewline/contracts';
import { runInShell, savedShell, shellFor } from '@crewline/environment';
import { definitionOf, runOf, SETUP_LANE, TESTER_LANE } from '@crewline/pipeline';
import type { Sandbox } from '@crewline/sandbox';
import { desktopTools, previewCall, projectTools, type CallContext } from '@crewline/tools';
import { isTestFile } from '@crewline/verification';
import { mkdir } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { hideFoundSecrets, revealArguments } from './guard-secrets.ts';
import { cacheOf } from './project-commands.ts';
import type { StepInput } from './step-input.ts';

export const UNMOUNTED = 'the operator has not mounted this folder on the tool executor';

export interface Toolbox {
  impactOf: (name: string) => Impact;
  run: (call: ToolCall) => Promise<ToolResult>;
  /** What a call would do if it ran now, where its arguments do not say it all. */
  preview: (call: ToolCall) => Promise<string | undefined>;
}

export async function openToolbox(
  input: StepInput<'sandbox' | 'mcp' | 'mountedPath' | 'files'>,
): Promise<Toolbox> {
  const { state, step, folder, sandbox, signal, mcp, secrets } = input;
  const isDesktop = state.kind === 'conversation' && state.folder !== null;
  const registry = isDesktop ? desktopTools : projectTools;
  const place = isDesktop ? personalFolder(input) : await projectFolder(input);
  const contextFor = ({ id }: ToolCall, where: string): CallContext => ({
    folder: where,
    cacheFolder: join(folder.cache.path, 'personal'),
    outputFolder: folder.longOutput(step.lane),
    screenshotFolder: folder.screenshots,
    journalFolder: folder.journal,
    knowledgeFolder: definitionOf(state, runOf(state, step.lane).agent)?.knowledge ?? null,
    callId: id,
    sandbox: isDesktop ? sandbox : projectSandbox(input),
    signal,
  });
  const remote = (name: string) => state.mcpTools?.find((tool) => tool.name === name);

  async function run(call: ToolCall): Promise<ToolResult> {
    const tool = remote(call.name);
    // A server is never sent what a placeholder stands for.
    if (tool) return mcp.call(tool, call.arguments, signal);
    if (!place) return { ok: false, content: `Not run: ${UNMOUNTED}. Tell the user.` };
    if (state.kind === 'build' && step.lane === TESTER_LANE) requireTestFile(call);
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

/** What the tester's commands write besides tests is left out when its work is collected. */
function requireTestFile({ name, arguments: { file_path: path } }: ToolCall): void {
  if (!writesFiles([name]) || typeof path !== 'string') return;
  if (isTestFile(posix.normalize(path.replace(/^\/+workspace\//, '')))) return;
  throw new ToolError(
    `Not written: you write only test files. Put it under tests/, or name it like *.test.js, test_*.py or *_test.go.`,
  );
}

export function personalFolder({
  mountedPath,
  state,
}: Pick<StepInput<'mountedPath'>, 'mountedPath' | 'state'>): string | undefined {
  return state.kind === 'conversation' && state.folder ? mountedPath(state.owner, state.folder) : undefined;
}

/** Runs an agent's commands as the checks are run. */
function projectSandbox(input: StepInput<'sandbox' | 'files'>): Sandbox {
  const { step, folder, sandbox, signal } = input;
  const cache = cacheOf(input);
  const shell = () => savedShell(folder.checkout(step.lane)) ?? shellFor({});
  return {
    isolated: sandbox.isolated,
    hasFixedPaths: sandbox.hasFixedPaths,
    reachesRegistries: sandbox.reachesRegistries,
    hidden: sandbox.hidden,
    problem: () => sandbox.problem(),
    adopt: (path) => sandbox.adopt(path),
    close: () => sandbox.close(),
    run: (command) => runInShell({ sandbox, cache, signal }, shell(), command),
  };
}

/**
 * A task works in its own folder, and so do a conversation, the tester and the search for a set-up.
 * Any other run sees the project as it is merged.
 */
async function projectFolder({ state, step, folder }: StepInput): Promise<string> {
  const checkout = folder.checkout(step.lane);
  if (state.kind === 'conversation') {
    await mkdir(checkout.folder, { recursive: true });
  } else if (runOf(state, step.lane).task === null && ![SETUP_LANE, TESTER_LANE].includes(step.lane)) {
    await folder.repository.ensure();
    await checkout.update(state.project.head);
    const { tools = [] } = definitionOf(state, runOf(state, step.lane).agent) ?? {};
    if (tools.includes(runCommandTool.name)) await checkout.addGit();
  }
  return checkout.folder;
}
