// How every command of a project runs, an agent's or a check: with its tools, its variables and its services.
import { DEFAULT_TIMEOUT_SECONDS, oneLine, shellQuote } from '@crewline/contracts';
import type { Command, CommandResult, Sandbox } from '@crewline/sandbox';
import { removeTrees, writeAtomically, type Cache, type Checkout } from '@crewline/workspace';
import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';

export interface Shell {
  provisions: string[];
  /** Lines before the variables are set, and after. */
  activation: string;
  env: Record<string, string>;
  services: string;
}

export interface ShellSite {
  sandbox: Sandbox;
  /** The access key's. */
  cache: Cache;
  signal: AbortSignal;
}

/** Tools that could not be fetched are tried again after this time. */
const RETRY_MS = 600_000;

export const hashOf = (value: unknown) =>
  createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 32);

export async function runInShell(
  site: ShellSite,
  shell: Shell,
  command: Omit<Command, 'cacheFolder' | 'signal'>,
): Promise<CommandResult> {
  const { sandbox, cache, signal } = site;
  using packages = await cache.use('packages', signal);
  using tools = await fetchTools(site, shell);
  return await sandbox.run({
    ...command,
    signal,
    cacheFolder: packages.folder,
    tools: tools ? { folder: tools.folder } : undefined,
    prelude: preludeOf(shell),
  });
}

/**
 * The shell sets the variables itself. In the sandbox's own environment, one such as LD_PRELOAD would reach the
 * programs that set up the sandbox, and other accounts could read a value in their arguments.
 */
function preludeOf({ activation, env, services }: Shell): string {
  const exports = Object.entries(env).map(([name, value]) => `export ${name}=${shellQuote(value)}`);
  return [activation, ...exports, services].join('\n');
}

interface Fetched {
  warnings: string[];
  failedAt: number | null;
}

/** The folder of the programs that the machine lacks, with what fetching them had to say. Null if it lacks none. */
export async function fetchTools(site: ShellSite, { provisions }: Shell) {
  if (provisions.length === 0) return null;
  const name = `tools-${hashOf([provisions, process.version, process.env.PATH])}`;
  const entry = await site.cache.use(name, site.signal);
  const [folder, record] = [join(entry.folder, 'tools'), join(entry.folder, 'fetched.json')];
  const earlier = () => {
    const fetched = existsSync(record) ? (JSON.parse(readFileSync(record, 'utf8')) as Fetched) : null;
    return fetched?.failedAt && Date.now() - fetched.failedAt > RETRY_MS ? null : fetched;
  };
  try {
    using _ = earlier() ? null : await site.cache.lockToMake(name, site.signal);
    const known = earlier();
    const fetched = known ?? (await provision(site, provisions, entry.folder));
    if (!known) await writeAtomically(record, JSON.stringify(fetched));
    return { ...entry, ...fetched, folder };
  } catch (error) {
    entry[Symbol.dispose]();
    throw error;
  }
}

/** No project's code runs here, and the cache that agents can write is out of reach. */
async function provision(
  { sandbox, signal }: ShellSite,
  provisions: string[],
  entry: string,
): Promise<Fetched> {
  const [tools, folder] = [join(entry, 'tools'), join(entry, 'work')];
  await removeTrees(tools, folder);
  await Promise.all(
    [join(tools, 'bin'), join(folder, 'empty')].map((path) => mkdir(path, { recursive: true })),
  );
  await Promise.all([tools, folder].map((path) => sandbox.adopt(path)));
  const fetched: Fetched = { warnings: [], failedAt: null };
  for (const command of provisions) {
    const { exitCode, output } = await sandbox.run({
      command,
      folder: join(folder, 'empty'),
      cacheFolder: join(folder, 'cache'),
      tools: { folder: tools, isWritable: true },
      timeoutMs: DEFAULT_TIMEOUT_SECONDS * 1000,
      signal,
    });
    signal.throwIfAborted();
    fetched.warnings.push(...[...output.matchAll(/^warning: (.*)/gm)].map(([, text = '']) => text));
    if (exitCode === 0) continue;
    fetched.failedAt = Date.now();
    fetched.warnings.push(
      `A tool that the project needs could not be fetched: ${oneLine(output.slice(-300), 300)}`,
    );
  }
  await removeTrees(folder);
  return fetched;
}

export function saveShell({ shellFile }: Checkout, shell: Shell): Promise<void> {
  return writeAtomically(shellFile, JSON.stringify(shell));
}

/** Null for a folder that was given none. */
export function savedShell({ shellFile }: Checkout): Shell | null {
  return existsSync(shellFile) ? (JSON.parse(readFileSync(shellFile, 'utf8')) as Shell) : null;
}
