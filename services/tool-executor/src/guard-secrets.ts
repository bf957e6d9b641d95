// Keeps secrets out of tool results, and placeholders out of files.
import { ToolError, type ToolCall, type ToolResult } from '@crewline/contracts';
import { findSecrets, SecretMask } from '@crewline/secrets';

/** What a shell takes as it stands, inside quotes or outside. */
const SHELL_SAFE = /^[\w+/=.:@%,-]+$/;
const SHELL_ARGUMENTS = ['command', 'serve'];

/** The call's arguments with the real values in them. */
export function revealArguments(secrets: SecretMask, call: ToolCall): ToolCall['arguments'] {
  const forShell = (value: string) => {
    if (SHELL_SAFE.test(value)) return;
    throw new ToolError(
      'Not run: a [secret:…] in it stands for a value that the shell would alter. Read the value from its file, or use write_file.',
    );
  };
  const entries = Object.entries(call.arguments).map(([name, value]) => [
    name,
    typeof value === 'string'
      ? secrets.reveal(value, SHELL_ARGUMENTS.includes(name) ? forShell : undefined)
      : value,
  ]);
  return Object.fromEntries(entries) as ToolCall['arguments'];
}

/** For a person's own folder, or their documents, which nothing has searched beforehand and no tool writes. */
export async function hideFoundSecrets(call: ToolCall, result: ToolResult): Promise<ToolResult> {
  const { file_path: path } = call.arguments;
  const found = await findSecrets(typeof path === 'string' ? path : 'output', Buffer.from(result.content));
  return { ...result, content: new SecretMask(found, call.id).hide(result.content) };
}
