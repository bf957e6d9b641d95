// The secrets that `git log -p` or `git show` could print, and that today's files no longer hold.
import { findSecrets, MAX_SEARCHED_BYTES, searchableText, type Secret } from '@crewline/secrets';
import { LRUCache } from 'lru-cache';
import { createHash } from 'node:crypto';
import { mkdir, mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { removeTrees } from '../disk.ts';
import type { JobFolder } from '../job-folder.ts';
import { Repository, type TreeFile } from '../repository.ts';
import { DraftRepository } from './draft-repository.ts';
import type { Refs } from './history.ts';

/** By all that the answer depends on, so that further jobs on one repository do not search it again. */
const searched = new LRUCache<string, Secret[]>({ max: 32 });

/** In the user's history, and in the commits of the jobs that this one follows up. */
export async function pastSecrets(folder: JobFolder, base: string): Promise<Secret[]> {
  const { repository, history, scratch } = folder;
  const stored = await history.read();
  const isFollowUp = (await repository.git(['rev-list', '--count', base])) !== '1';
  const histories = [
    ...(stored ? [stored] : []),
    ...(isFollowUp ? [{ head: base, tags: [], shallow: [] }] : []),
  ];
  if (histories.length === 0) return [];

  await mkdir(scratch, { recursive: true });
  const borrowed = [join(repository.path, 'objects'), ...(stored ? [history.objects] : [])];
  const draft = await DraftRepository.create(await mkdtemp(join(scratch, 'past-')), borrowed);
  try {
    const found: Secret[][] = [];
    for (const { head, tags, shallow } of histories) {
      const key = createHash('sha256')
        .update(JSON.stringify([head, tags, shallow, await repository.treeOf(base)]))
        .digest('hex');
      const secrets =
        searched.get(key) ?? (await search(draft, { head, tags, shallow }, await repository.files(base)));
      searched.set(key, secrets);
      found.push(secrets);
    }
    return found.flat();
  } finally {
    await removeTrees(draft.path);
  }
}

async function search(draft: DraftRepository, refs: Refs, present: TreeFile[]): Promise<Secret[]> {
  await draft.setRefs(refs);
  const commits = await draft.lines(['rev-list', refs.head]);
  const messages = await draft.texts([...commits, ...refs.tags.map(({ id }) => id)]);
  const found = [
    await findSecrets(
      'messages.txt',
      Buffer.from([...messages.values()].join('\n').replaceAll('\0', ' '), 'latin1'),
    ),
  ];

  const isSearched = new Set(present.map(({ blob, path }) => blob + path));
  const versions = (await draft.fileVersions(commits))
    .filter(({ blob, path, size }) => size > 0 && size <= MAX_SEARCHED_BYTES && !isSearched.has(blob + path))
    .sort((a, b) => Number(a.path > b.path) - Number(a.path < b.path));

  // A file's versions are mostly alike, so each of its lines is searched once.
  let [path, lines] = ['', new Set<string>()];
  const searchLines = async () =>
    found.push(await findSecrets(path, Buffer.from([...lines].join('\n').replaceAll('\0', ' '))));
  for await (const [version, bytes] of new Repository(draft.path).contents(versions)) {
    if (version.path !== path) {
      await searchLines();
      [path, lines] = [version.path, new Set()];
    }
    const text = searchableText(bytes) ?? '';
    // A private key is known only by the lines around it.
    if (text.includes('PRIVATE KEY')) found.push(await findSecrets(path, bytes));
    else for (const line of text.split('\n')) lines.add(line);
    await setImmediate();
  }
  await searchLines();
  return [...new Map(found.flat().map((secret) => [`${secret.before}\0${secret.value}`, secret])).values()];
}
