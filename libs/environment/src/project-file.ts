import {
  decodeText,
  errorMessage,
  NOT_TEXT,
  oneLine,
  PROJECT_FILE,
  projectSetupSchema,
  type ProjectSetup,
} from '@crewline/contracts';
import type { Repository } from '@crewline/workspace';
import { buffer } from 'node:stream/consumers';
import { parse } from 'yaml';

const MAX_BYTES = 100_000;

/** Its message names the file and the cause. */
export class BadProjectFile extends Error {}

/** Null if the commit has no such file. */
export async function readProjectFile(
  repository: Repository,
  commit: string | null,
): Promise<ProjectSetup | null> {
  const file = (await repository.files(commit)).find(({ path }) => path === PROJECT_FILE);
  if (!file) return null;
  if (file.size > MAX_BYTES) throw new BadProjectFile(`${PROJECT_FILE} is over the limit of 100 KB.`);
  return parseProjectFile(await buffer(repository.blob(file.blob)));
}

export function parseProjectFile(bytes: Buffer): ProjectSetup {
  const text = decodeText(bytes);
  if (text === null) throw new BadProjectFile(`${PROJECT_FILE} ${NOT_TEXT}.`);
  const parsed = projectSetupSchema.safeParse(parseYaml(text));
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  const keys = Object.keys(projectSetupSchema.shape).join(', ');
  throw new BadProjectFile(
    issue?.path.length
      ? `In ${PROJECT_FILE}, ${issue.path.join('.')}: ${issue.message}.`
      : `${PROJECT_FILE}: ${issue?.message}. Its keys are ${keys}.`,
  );
}

/** Every value is read as it was typed, so that `test: true` is a command and `PORT: 0080` keeps its zeros. */
function parseYaml(text: string): unknown {
  const typed = (key: unknown, value: unknown) =>
    key === 'timeoutSeconds' && typeof value === 'string' ? Number(value) : value;
  try {
    return parse(text, typed, { schema: 'failsafe', logLevel: 'error' }) || {};
  } catch (error) {
    throw new BadProjectFile(`${PROJECT_FILE} is not valid YAML: ${oneLine(errorMessage(error))}`);
  }
}
