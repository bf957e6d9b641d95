import { errorMessage, SetupError } from '@crewline/contracts';
import { isMap, isNode, isScalar, LineCounter, parseDocument, type Document } from 'yaml';
import { configSchema, type Config } from './config-schema.ts';
import { readTextFile } from './text-file.ts';

export const CONFIG_FILE = 'crewline.yaml';

/** Reads `crewline.yaml`, the file that is named, or with 0 standard input. A mistake is reported with its line. */
export function readConfig(named: string | 0 | undefined): Config {
  const path = named ?? CONFIG_FILE;
  const text = readTextFile(path);
  if (text === null && named) throw new SetupError(`CREWLINE_CONFIG names ${named}, which does not exist.`);

  const lineCounter = new LineCounter();
  const mistake = (offset: number, message: string) =>
    new SetupError(`${path}, line ${lineCounter.linePos(offset).line}: ${message}.`);
  const document = parseDocument(asTyped(text ?? ''), { lineCounter, prettyErrors: false, merge: true });
  const [error] = document.errors;
  if (error) throw mistake(error.pos[0], error.message);

  const parsed = configSchema.safeParse(contentOf(document, path), {
    error: (issue) => (issue.input === undefined ? 'is required' : undefined),
  });
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  const keys = [
    ...(issue?.path ?? []),
    ...(issue?.code === 'unrecognized_keys' ? issue.keys.slice(0, 1) : []),
  ];
  const message = issue?.code === 'unrecognized_keys' ? 'is not a known setting' : issue?.message;
  throw mistake(offsetOf(document, keys), `${keys.join('.') || 'the file'}: ${message}`);
}

/** Copying from a web page or a chat brings no-break spaces and a code fence. Every line keeps its number. */
function asTyped(text: string): string {
  return text
    .replace(/^[ \u00a0-]*([\w-]+:\u00a0+)?/gm, (lead) => lead.replaceAll('\u00a0', ' '))
    .replace(/^```.*/gm, '');
}

function contentOf(document: Document, path: string | 0): unknown {
  try {
    // A key with nothing under it, as when its lines are commented out, counts as absent.
    return document.toJS({ reviver: (_, value) => value ?? undefined }) ?? {};
  } catch (error) {
    throw new SetupError(`${path}: ${errorMessage(error)}.`);
  }
}

function offsetOf(document: Document, keys: PropertyKey[]): number {
  if (keys.length === 0) return 0;
  const parent: unknown = document.getIn(keys.slice(0, -1), true);
  const node: unknown = isMap(parent)
    ? parent.items.find(({ key }) => isScalar(key) && key.value === keys.at(-1))?.key
    : document.getIn(keys, true);
  return isNode(node) && node.range ? node.range[0] : offsetOf(document, keys.slice(0, -1));
}
