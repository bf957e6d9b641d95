// The commands that remove jobs and their files.
import { isTransient, type CrewlineClient } from '@crewline/client';
import { describeSize, plural, SetupError, type Pruned } from '@crewline/contracts';
import { loadSettings, type Settings } from '@crewline/settings';
import { openStore, removeTrees, type FileStore } from '@crewline/workspace';
import { InvalidArgumentError, Option, type Command } from 'commander';
import { setTimeout as sleep } from 'node:timers/promises';
import { withStores } from '../open-stores.ts';
import { connect } from '../stack/connect.ts';
import { columns, note, print, toJson } from '../terminal/output.ts';
import { addCommand, exitWith } from './declare.ts';

interface PruneFlags {
  olderThan: number;
  dryRun?: boolean;
  json?: boolean;
}

const SECONDS: Record<string, number> = { s: 1, m: 60, h: 3_600, d: 86_400 };
const TIMEOUT_MS = 120_000;
const RECOVERY_TRIES = 20;

function duration(text: string): number {
  const [, amount, unit = ''] = /^(\d{1,9})([smhd])$/.exec(text === '0' ? '0s' : text) ?? [];
  const seconds = SECONDS[unit];
  if (!seconds) throw new InvalidArgumentError('It must be 0, or a number with s, m, h or d, as in 7d.');
  return Number(amount) * seconds;
}

async function prune({ olderThan, dryRun = false, json }: PruneFlags): Promise<void> {
  const settings = loadSettings();
  const pruned = await pruneByGateway(settings, olderThan, dryRun).catch(async (error: unknown) => {
    const mayBeRefused = error instanceof SetupError && !settings.CREWLINE_URL;
    const leftovers = mayBeRefused && (await pruneWithoutGateway(settings, olderThan, dryRun));
    if (!leftovers) throw error;
    return leftovers;
  });
  print(json ? toJson(pruned, 2) : describe(pruned));
}

async function pruneByGateway(
  settings: Settings,
  olderThanSeconds: number,
  dryRun: boolean,
): Promise<Pruned> {
  await using connection = await connect(settings, { workers: dryRun ? false : 'executor' });
  return dryRun || settings.CREWLINE_URL
    ? await connection.client.prune({ olderThanSeconds, dryRun })
    : await pruneHere(connection.client, olderThanSeconds, await openStore(settings));
}

/** No gateway starts while a store is missing. Null if none is, and the stack failed for another reason. */
function pruneWithoutGateway(settings: Settings, olderThanSeconds: number, dryRun: boolean) {
  return withStores(settings, async (pairing, { pruneLeftovers }): Promise<Pruned | null> => {
    const problem = await pairing.check();
    if (!problem) return null;
    const jobs = await pruneLeftovers(pairing, { before: Date.now() - olderThanSeconds * 1000, dryRun });
    if (await pairing.check()) note(problem.message);
    return { dryRun, jobs, uploads: [], caches: [], bytes: jobs.reduce((sum, { bytes }) => sum + bytes, 0) };
  });
}

/** Returns once the files are gone, since a stack of our own stops when we leave. */
async function pruneHere(
  client: CrewlineClient,
  olderThanSeconds: number,
  files: FileStore,
): Promise<Pruned> {
  const { hasDiskSpace } = await import('@crewline/runtime');
  const foldersOf = ({ jobs }: Pruned) => jobs.map(({ id }) => files.folder(id));
  // On a full disk Redis cannot even record a deletion, so the bulk of those jobs goes first.
  const isFull = !(await hasDiskSpace(files, 'work under way'));
  const planned = isFull ? await client.prune({ olderThanSeconds, dryRun: true }) : null;
  for (const { repository, result } of planned ? foldersOf(planned) : [])
    await removeTrees(repository.path, result);

  const pruned = await onceRedisRecovers(() => client.prune({ olderThanSeconds }));
  for (const { id } of (planned ?? pruned).jobs) await untilGone(files, id);
  return { ...(planned ?? pruned), dryRun: false };
}

async function onceRedisRecovers(ask: () => Promise<Pruned>): Promise<Pruned> {
  for (let tries = 1; ; tries++) {
    try {
      return await ask();
    } catch (error) {
      if (!isTransient(error) || tries === RECOVERY_TRIES) throw error;
      await sleep(500);
    }
  }
}

async function untilGone(files: FileStore, id: string): Promise<void> {
  for (const deadline = Date.now() + TIMEOUT_MS; (await files.changedAt(id)) < Infinity; await sleep(50)) {
    if (Date.now() > deadline)
      throw new SetupError(`The files of ${id} are still there. The tool executor's log says why.`);
  }
}

function describe({ dryRun, jobs, uploads, caches, bytes }: Pruned): string {
  const rows = [...jobs, ...uploads, ...caches].map((removed) => [removed.id, describeSize(removed.bytes)]);
  if (rows.length === 0) return 'Nothing is old enough to remove.';
  const counts = `${plural(jobs.length, 'job')} and ${plural(uploads.length, 'upload')}${caches.length > 0 ? `, and ${caches.length} from the caches` : ''}`;
  return `${columns(rows)}\n${dryRun ? 'Would remove' : 'Removed'} ${counts}: ${describeSize(bytes)}.`;
}

async function remove(id: string): Promise<void> {
  const settings = loadSettings();
  await using connection = await connect(settings, { workers: 'executor' });
  await connection.client.remove(id);
  if (!settings.CREWLINE_URL) await untilGone(await openStore(settings), id);
  note(`Removed ${id}.`);
}

export function addRemoveCommands(program: Command): void {
  addCommand(
    program,
    'delete <id>',
    'remove a finished job, or a conversation, and its files',
    'delete job_01k…',
  ).action(exitWith(remove));
  addCommand(
    program,
    'prune',
    'remove old finished jobs, and unused uploads and caches',
    'prune --older-than 7d --dry-run',
  )
    .addOption(
      new Option('--older-than <age>', 'how long ago a job must have ended, as in 12h or 7d')
        .argParser(duration)
        .default(duration('30d'), '30d'),
    )
    .option('--dry-run', 'list what would be removed, and remove nothing')
    .option('--json', 'print the list as JSON')
    .action(exitWith(prune));
}
