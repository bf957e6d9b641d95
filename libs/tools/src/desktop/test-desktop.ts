/// <reference lib="esnext.disposable" />
import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { ToolRegistry } from '@crewline/agent';
import { createSandbox, type Sandbox } from '@crewline/sandbox';
import { desktopHandlers, previewCall, undo } from './handlers.ts';

/** Where the journal lies. On Linux the second is another file system. */
export const disks = [tmpdir(), ...(fs.existsSync('/dev/shm') ? ['/dev/shm'] : [])];

const registry = new ToolRegistry(desktopHandlers);

/**
 * For the tests: a real folder, beside one that no tool may reach. A name that ends in / is a folder, and
 * content that begins with -> is a link's target.
 */
export function testDesktop(files: Record<string, string>, { disk = tmpdir(), dataFolder = '' } = {}) {
  const base = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'crewline-desktop-')));
  const folder = join(base, 'desktop');
  const path = (name: string) => join(folder, name);
  const data = dataFolder ? path(dataFolder) : fs.mkdtempSync(join(disk, 'crewline-data-'));
  const put = (name: string, content: string) => {
    fs.mkdirSync(name.endsWith('/') ? path(name) : dirname(path(name)), { recursive: true });
    if (content.startsWith('->')) fs.symlinkSync(content.slice(2), path(name));
    else if (!name.endsWith('/')) fs.writeFileSync(path(name), content);
  };
  fs.mkdirSync(folder);
  fs.mkdirSync(data, { recursive: true });
  for (const [name, content] of Object.entries({ '../outside/secret.txt': 'TOP SECRET', ...files }))
    put(name, content);

  const place = { folder, journalFolder: join(data, 'journal') };
  const sandbox: Sandbox = createSandbox({ driver: 'auto', network: 'none', hidden: [data, path('.env')] });
  const context = (callId: string = randomUUID()) => ({
    ...place,
    cacheFolder: join(data, 'cache'),
    outputFolder: join(data, 'output'),
    screenshotFolder: join(data, 'screenshots'),
    signal: new AbortController().signal,
    sandbox,
    callId,
  });
  return {
    place,
    path,
    put,
    read: (name: string) => fs.readFileSync(path(name), 'utf8'),
    names: () => Object.keys(snapshot(folder)).slice(1),
    snapshot: () => snapshot(folder),
    call: (name: string, input: unknown, callId?: string) => registry.run(name, input, context(callId)),
    preview: (name: string, input: Record<string, unknown>) => previewCall(name, input, context()),
    undo: () => undo(place),
    async [Symbol.asyncDispose]() {
      await sandbox.close();
      for (const made of [base, data]) fs.rmSync(made, { recursive: true, force: true });
    },
  };
}

/** Every name with its type, mode, owner, time in microseconds, and bytes or target. */
function snapshot(root: string, name = ''): Record<string, string> {
  const path = join(root, name);
  const stats = fs.lstatSync(path, { bigint: true });
  const facts = `${stats.mode.toString(8)} ${stats.uid}:${stats.gid} ${stats.mtimeNs / 1000n}`;
  if (stats.isSymbolicLink()) return { [name]: `${facts} ${fs.readlinkSync(path)}` };
  if (!stats.isDirectory()) return { [name]: `${facts} ${fs.readFileSync(path, 'latin1')}` };
  const held = fs
    .readdirSync(path)
    .sort()
    .flatMap((child) => Object.entries(snapshot(root, join(name, child))));
  return Object.fromEntries([[`${name}/`, facts], ...held]);
}
