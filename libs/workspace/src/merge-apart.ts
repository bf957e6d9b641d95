import { foldersAbove } from './generated.ts';
import type { Repository } from './repository.ts';

/**
 * The merged tree, if the two sides changed different files. It needs no working folder. Null if git must decide,
 * as after any deletion, which may be half of a rename.
 */
export async function mergeApart(
  repository: Repository,
  base: string | null,
  head: string,
  snapshot: string,
): Promise<string | null> {
  const [merged, own] = await Promise.all([
    repository.changes(base, head),
    repository.changes(base, snapshot),
  ]);
  const changes = [...merged, ...own];
  const folders = new Set(changes.flatMap(({ path }) => foldersAbove(path)));
  const isApart =
    new Set(changes.map(({ path }) => path)).size === changes.length &&
    changes.every(
      ({ kind, path }) => kind !== 'deleted' && !folders.has(`${path}/`) && !path.includes('\ufffd'),
    );
  return isApart ? repository.overlay(head, own) : null;
}
