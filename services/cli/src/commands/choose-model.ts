import { SetupError } from '@crewline/contracts';
import { definitionsOf, modelFor, modelProblem, NO_MODEL, type Settings } from '@crewline/settings';
import { connect, type Connection } from '../stack/connect.ts';
import { askLine, isYes } from '../terminal/lines.ts';

interface ModelFlags {
  local?: boolean;
  yes?: boolean;
}

/** Whether to use a local model. With no endpoint it is offered in a terminal. */
export async function wantsLocal(
  settings: Settings,
  flags: ModelFlags,
  signal?: AbortSignal,
): Promise<boolean> {
  if (flags.local) return true;
  if (flags.yes || !process.stdin.isTTY || !process.stderr.isTTY || modelProblem(settings) !== NO_MODEL)
    return false;
  const question =
    'No model is configured. Run an open model on this machine? The first time downloads about 2.5 GB. (yes or no) ';
  return isYes((await askLine(question, signal)) ?? '');
}

/** A gateway with workers behind it that have a model. */
export async function connectForJob(
  settings: Settings,
  flags: ModelFlags,
  signal?: AbortSignal,
): Promise<Connection> {
  const connection = await connect(settings, {
    workers: true,
    signal,
    async beforeStarting() {
      const local = await wantsLocal(settings, flags, signal);
      const problem = !local && modelProblem(settings);
      if (problem) throw new SetupError(problem);
      return { local };
    },
  });
  if (flags.local ? connection.local : connection.hasModel) return connection;
  await connection[Symbol.asyncDispose]();
  throw new SetupError(
    flags.local
      ? `The stack at ${connection.url} runs without --local. Start it again with --local, or leave the flag out.`
      : (modelProblem(settings) ??
          'The running stack has no model. Put its settings into .env, or start `crewline up` again.'),
  );
}

/** For a conversation only its own agent needs a model. */
export async function connectForConversation(
  settings: Settings,
  flags: ModelFlags & { agent?: string; model?: string },
  signal?: AbortSignal,
): Promise<Connection> {
  const agent = definitionsOf(settings).agents.get(flags.agent ?? 'assistant');
  const choice = modelFor(settings, agent?.name ?? 'assistant', flags.model ?? agent?.model);
  if (choice.ok && !flags.local) return connect(settings, { workers: true, signal });
  return connectForJob(settings, flags, signal);
}
