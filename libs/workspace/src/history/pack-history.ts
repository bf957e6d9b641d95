// What of a user's repository leaves their machine: one branch, its tags, and one folder's files.
import { isRefName, limits } from '@crewline/contracts';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { EMPTY_TREE } from '../git.ts';
import type { TreeFile } from '../repository.ts';
import { changesOnly, latest, withNearestTag, type Graph } from './commit-graph.ts';
import { asLines, DraftRepository } from './draft-repository.ts';
import { encodeHistory, type Refs } from './history.ts';
import { rewriteGraph } from './rewrite.ts';

/** How far back a folder's own commits, and the nearest tag, are looked for. */
const SEARCHED_COMMITS = 50_000;
/** What is tried when the time was not enough. */
const FEW_COMMITS = 50;

export interface HistorySource extends Refs {
  /** The repository's folder of objects, which is only read. */
  objects: string;
  /** From the repository's top to the project, with a slash at its end. */
  prefix: string;
  /** Where drafts are made, in place of the system's temporary folder. */
  scratch?: string;
  /** Picks the paths that must be in no commit. */
  withheld: (versions: TreeFile[]) => Promise<string[]>;
}

export interface PackedHistory {
  bytes: Buffer;
  commits: number;
  isCut: boolean;
}

/** Null if the folder has no commits. */
export async function packHistory(
  source: HistorySource,
  bounds: { historyCommits: number; historyBytes: number } = limits,
): Promise<PackedHistory | null> {
  async function attempt(count: number, signal: AbortSignal) {
    const folder = await mkdtemp(join(source.scratch ?? tmpdir(), 'crewline-history-'));
    try {
      const repository = await DraftRepository.create(folder, [source.objects], signal);
      return await packWithin(repository, source, count, bounds.historyBytes);
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  }
  const inTime = () => AbortSignal.timeout(limits.historySeconds * 1000);
  return attempt(bounds.historyCommits, inTime()).catch(() => attempt(FEW_COMMITS, inTime()));
}

async function packWithin(repository: DraftRepository, source: HistorySource, most: number, room: number) {
  const { whole, edges } = await readGraph(repository, source);
  if (whole.commits.length === 0) return null;
  const withheld = new Set<string>();
  for (let [count, keepsTag] = [Math.min(most, whole.commits.length), true]; ;) {
    const cut = latest(whole, count);
    // The tag's commit takes a place of its own.
    const joined =
      keepsTag && cut.tags.length === 0 ? withNearestTag(latest(whole, Math.max(1, count - 1)), whole) : null;
    const { commits, tags } = joined ?? cut;
    const graph = { commits, tags: tags.slice(0, limits.historyTags) };
    const shallow = [...cut.shallow, ...commits.flatMap(({ id }) => (edges.has(id) ? id : []))];
    const refs =
      joined || source.prefix || withheld.size > 0
        ? await rewriteGraph(repository, graph, [...withheld])
        : { head: source.head, tags: graph.tags.map(({ name, id }) => ({ name, id })), shallow };
    await repository.setRefs(refs);

    const versions = await repository.fileVersions(await repository.lines(['rev-list', refs.head]));
    const bytes = await repository.bytesOfPast(versions, refs.head);
    // A partial clone lacks old files, and they are not fetched.
    if (bytes > room || versions.some(({ isMissing }) => isMissing)) {
      if (count === 1 && !joined) throw new Error('the files of its latest commit are missing');
      keepsTag = count > 1;
      count = Math.max(
        1,
        Math.floor(count * Math.max(0.25, Math.min(0.7, bytes > room ? (0.9 * room) / bytes : 0))),
      );
      continue;
    }
    const found = await source.withheld(versions);
    if (found.some((path) => withheld.has(path)))
      throw new Error('a credential could not be taken out of it');
    for (const path of found) withheld.add(path);
    if (found.length > 0) continue;

    const tips = asLines([refs.head, ...refs.tags.map(({ id }) => id)]);
    const args = ['pack-objects', '--quiet', '--revs', '--delta-base-offset', '--stdout'];
    const pack = await repository.bytes(args, tips);
    return { bytes: encodeHistory(refs, pack), commits: commits.length, isCut: cut.shallow.length > 0 };
  }
}

/** `edges` are the commits whose parents are not in the repository, or too far back. */
async function readGraph(repository: DraftRepository, { head, tags, shallow, prefix }: HistorySource) {
  await repository.setRefs({ head, tags: [], shallow });
  const listed = await repository.lines([
    'rev-list',
    '--date-order',
    '--parents',
    `--max-count=${SEARCHED_COMMITS}`,
    head,
  ]);
  const rows = listed.map((line) => line.split(' '));
  const places = new Map(rows.map(([id], index) => [id, index]));
  const trees = await repository.describe(rows.map(([id]) => `${id}:${prefix.slice(0, -1)}`));
  const edges = new Set(shallow);
  const commits = rows.map(([id = '', ...parents], index) => {
    if (!parents.every((parent) => places.has(parent))) edges.add(id);
    const tree = trees[index];
    return { id, tree: tree?.type === 'tree' ? tree.id : EMPTY_TREE, parents: edges.has(id) ? [] : parents };
  });

  const targets = await repository.describe(tags.map(({ id }) => `${id}^{commit}`));
  const ours = tags
    .map((tag, index) => ({ ...tag, commit: targets[index]?.id ?? '' }))
    .filter(({ name, commit }) => isRefName(name) && places.has(commit))
    .sort((a, b) => (places.get(a.commit) ?? 0) - (places.get(b.commit) ?? 0));
  const graph: Graph = { commits, tags: ours };
  return { whole: prefix ? changesOnly(graph, EMPTY_TREE) : graph, edges };
}
