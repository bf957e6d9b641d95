import { decodeText, describeSize, errorCode, errorMessage, ToolError } from '@crewline/contracts';
import { readdir, readFile, realpath, stat } from 'node:fs/promises';
import { join, sep } from 'node:path';
import { limits } from './limits.ts';

export interface DocumentFile {
  /** Its path from the knowledge folder. */
  name: string;
  path: string;
  bytes: number;
  /** Changes when the file does. */
  version: string;
}

export function folderProblem(problem: string): ToolError {
  return new ToolError(`The knowledge folder ${problem}. Tell the user; only they can fix it.`);
}

/** Every file but hidden ones. A link counts if it leads to a file inside the folder. */
export async function listDocuments(folder: string): Promise<DocumentFile[]> {
  const unreadable = (error: unknown) => {
    throw folderProblem(`cannot be read (${errorCode(error) ?? errorMessage(error)})`);
  };
  const root = await realpath(folder).catch(unreadable);
  const names: string[] = [];
  const folders = [''];
  for (const inner of folders) {
    const listing = readdir(join(root, inner), { withFileTypes: true });
    for (const entry of await listing.catch(inner ? () => [] : unreadable)) {
      if (entry.name.startsWith('.') || entry.name === 'node_modules') continue;
      (entry.isDirectory() ? folders : names).push(join(inner, entry.name));
    }
    if (names.length + folders.length - 1 > limits.entries)
      throw folderProblem(`holds more than the limit of ${limits.entries} files and folders`);
  }
  // A file may go, and a link may lead nowhere.
  const files = await Promise.all(names.toSorted().map((name) => examine(root, name).catch(() => null)));
  return files.filter((file) => file !== null);
}

async function examine(root: string, name: string): Promise<DocumentFile | null> {
  const path = await realpath(join(root, name));
  const entry = await stat(path, { bigint: true });
  if (!entry.isFile() || !path.startsWith(join(root, sep))) return null;
  const version = [entry.ino, entry.size, entry.mtimeNs, entry.ctimeNs].join();
  return { name, path, bytes: Number(entry.size), version };
}

export type Reading = { ok: true; text: string } | { ok: false; why: string };

export async function readDocument({ path, bytes }: DocumentFile): Promise<Reading> {
  if (bytes > limits.fileBytes) return { ok: false, why: `over ${describeSize(limits.fileBytes)}` };
  const content = await readFile(path).catch(() => null);
  if (!content) return { ok: false, why: 'cannot be read' };
  const text = decodeText(content);
  return text === null || text.startsWith('%PDF-')
    ? { ok: false, why: 'not text in UTF-8 or UTF-16' }
    : { ok: true, text };
}
