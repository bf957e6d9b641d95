import { implementTool, type Tool } from '@crewline/agent';
import {
  bashTool,
  cpTool,
  lsTool,
  mkdirTool,
  mvTool,
  readFileTool,
  rmTool,
  ToolError,
  type ToolDeclaration,
  type ToolResult,
} from '@crewline/contracts';
import type * as z from 'zod';
import { readFile } from '../files/read-file.ts';
import { previewBash, runBash } from './bash.ts';
import { executePlan, describeIntent } from './execute-plan.ts';
import type { DesktopContext } from './context.ts';
import { list } from './ls.ts';
import { planCp, planMkdir, planMv, planRm, type Intent } from './plans.ts';
import { AllowedFolder } from './allowed-folder.ts';
import { reasonFor, visible } from './wording.ts';

export type { DesktopContext } from './context.ts';
export { undo } from './undo.ts';

type Handler<Arguments extends z.ZodObject> = (
  allowed: AllowedFolder,
  input: z.output<Arguments>,
  context: DesktopContext,
) => Promise<ToolResult | string>;

function desktopTool<Arguments extends z.ZodObject>(
  declaration: ToolDeclaration<Arguments>,
  handler: Handler<Arguments>,
): Tool<DesktopContext> {
  return implementTool(declaration, async (input, context: DesktopContext) => {
    await using allowed = await AllowedFolder.of(context);
    try {
      return await handler(allowed, input, context);
    } catch (error) {
      throw new ToolError(`${declaration.name} stopped: ${reasonFor(error)}.`);
    }
  });
}

/** A tool that changes the folder, and the same tool as far as its plan. */
function planned<Arguments extends z.ZodObject>(
  declaration: ToolDeclaration<Arguments>,
  plan: (allowed: AllowedFolder, input: z.output<Arguments>) => Promise<Intent>,
) {
  return {
    tool: desktopTool(declaration, (allowed, input, context) =>
      executePlan(allowed, context, () => plan(allowed, input)),
    ),
    preview: desktopTool(declaration, async (allowed, input) =>
      describeIntent(await plan(allowed, input), 'future'),
    ),
  };
}

const changes = [
  planned(mkdirTool, planMkdir),
  planned(mvTool, planMv),
  planned(cpTool, planCp),
  planned(rmTool, planRm),
  {
    tool: desktopTool(bashTool, (allowed, { command }, context) => runBash(allowed, command, context)),
    preview: desktopTool(bashTool, async (_allowed, { command }, context) => previewBash(command, context)),
  },
];

/** One for each of `desktopTools`. `read_file` is the coder's, under this folder's rules for paths. */
export const desktopHandlers: Tool<DesktopContext>[] = [
  desktopTool(lsTool, list),
  desktopTool(readFileTool, async (allowed, input) => {
    const { ok, content } = await readFile.run(input, allowed.fileContext());
    return { ok, content: ok ? content : content.replace(/list_directory( or search_files)?\.$/, 'ls.') };
  }),
  ...changes.map(({ tool }) => tool),
];

/** What a call would do if it ran now, as lines that are safe to print. It changes nothing. */
export async function previewCall(
  name: string,
  args: Record<string, unknown>,
  context: DesktopContext,
): Promise<string> {
  const preview = changes.find(({ tool }) => tool.declaration.name === name)?.preview;
  if (!preview) return visible(`${name} ${JSON.stringify(args)}`);
  const { ok, content } = await preview.run(args, context);
  return ok ? content : `Changes nothing, because it is refused: ${visible(content)}`;
}
