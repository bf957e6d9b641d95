import { basename } from 'node:path';
import { errorMessage, SetupError } from '@crewline/contracts';
import {
  cachedInstallations,
  cacheFolder,
  markReady,
  newFetchFolder,
  removeAbandonedFetches,
  removeFolder,
} from './cache.ts';
import { catalogue, type Program, type ProgramName } from './catalogue.ts';
import { findExecutables, workingProgram, type Installation } from './executables.ts';
import { routes } from './routes.ts';

/** Looks on PATH, then in the cache folder. A program that is too old, or does not start, is passed over. */
export async function findProgram(name: ProgramName): Promise<Program | null> {
  return (await workingProgram(catalogue[name], process.env.PATH)) ?? findCached(name);
}

async function findCached(name: ProgramName): Promise<Program | null> {
  for (const { binFolder, env } of await cachedInstallations(name)) {
    const program = await workingProgram(catalogue[name], binFolder, env);
    if (program) return program;
  }
  return null;
}

/** Finds the program, or else fetches it without root. Any number of processes may call this at once. */
export async function ensureProgram(
  name: ProgramName,
  { onProgress, signal }: { onProgress?: (line: string) => void; signal?: AbortSignal } = {},
): Promise<Program> {
  const found = await findProgram(name);
  if (found) return found;

  const { title, packages, remedy } = catalogue[name];
  const failures: string[] = [];
  for (const [routeName, packageName] of packages) {
    const route = routes[routeName];
    const [manager] = findExecutables(route.managers, process.env.PATH);
    if (!manager) continue;
    onProgress?.(`Fetching ${packageName} with ${basename(manager)} (once, without root)`);
    try {
      return await fetchIntoCache(name, (folder) => route.fetch({ manager, packageName, folder, signal }));
    } catch (error) {
      signal?.throwIfAborted();
      failures.push(`${basename(manager)}: ${errorMessage(error)}`);
    }
  }
  const attempts =
    failures.length > 0 ? `, and fetching it into ${cacheFolder()} failed (${failures.join('; ')})` : '';
  throw new SetupError(
    `${title} was not found${attempts}. ${process.platform === 'linux' ? remedy.linux : remedy.other}`,
  );
}

async function fetchIntoCache(
  name: ProgramName,
  fetch: (folder: string) => Promise<Installation>,
): Promise<Program> {
  await removeAbandonedFetches(name);
  const folder = await newFetchFolder(name);
  try {
    const installation = await fetch(folder);
    const program = await workingProgram(catalogue[name], installation.binFolder, installation.env);
    if (!program) throw new Error('its build is too old or does not start here');
    const fetchedMeanwhile = await findCached(name);
    await (fetchedMeanwhile ? removeFolder(folder) : markReady(folder, installation));
    return fetchedMeanwhile ?? program;
  } catch (error) {
    await removeFolder(folder);
    throw error;
  }
}
