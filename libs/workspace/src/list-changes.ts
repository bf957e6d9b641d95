import type { Changes, FileVersion } from '@crewline/contracts';
import type { Repository } from './repository.ts';

/** Each file that some commit since `from` has touched, with the versions that it went through. */
export async function listChanges(
  repository: Repository,
  from: string | null,
  to: string | null,
): Promise<Changes> {
  const before = new Map(
    (await repository.files(from)).map(({ path, mode, blob }) => [path, { mode, blob }]),
  );
  const versions = new Map<string, FileVersion[]>();
  let previous = from;
  for (const { id } of to ? await repository.commitsSince(from, to) : []) {
    for (const { path, kind, mode, blob } of await repository.changes(previous, id))
      versions.set(path, [
        ...(versions.get(path) ?? [before.get(path) ?? null]),
        kind === 'deleted' ? null : { mode, blob },
      ]);
    previous = id;
  }
  const kinds = new Map((await repository.changes(from, to)).map(({ path, kind }) => [path, kind]));
  const counts = new Map((await repository.lineCounts(from, to)).map((count) => [count.path, count]));
  const items = [...versions.keys()].sort().map((path) => ({
    path,
    added: 0,
    removed: 0,
    ...counts.get(path),
    kind: kinds.get(path) ?? ('unchanged' as const),
    versions: versions.get(path) ?? [],
  }));
  return { items };
}
