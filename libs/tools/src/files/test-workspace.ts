import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { ToolRegistry } from '@crewline/agent';
import { fileTools } from './index.ts';

/** For the tests: a real workspace with `files` in it, beside a folder that no tool may reach. */
export function testWorkspace(files: Record<string, string | Buffer> = {}) {
  const base = mkdtempSync(join(tmpdir(), 'crewline-files-'));
  const context = {
    folder: join(base, 'work'),
    outputFolder: join(base, 'output'),
    signal: new AbortController().signal,
  };
  const put = (path: string, content: string | Buffer) => {
    mkdirSync(dirname(join(context.folder, path)), { recursive: true });
    writeFileSync(join(context.folder, path), content);
  };
  mkdirSync(context.folder);
  put('../outside/secret.txt', 'TOP SECRET\n');
  for (const [path, content] of Object.entries(files)) put(path, content);

  const registry = new ToolRegistry(fileTools);
  return {
    base,
    put,
    path: (path: string) => join(context.folder, path),
    read: (path: string) => readFileSync(join(context.folder, path), 'utf8'),
    call: (name: string, input: unknown) => registry.run(name, input, context),
    [Symbol.dispose]: () => rmSync(base, { recursive: true, force: true }),
  };
}
