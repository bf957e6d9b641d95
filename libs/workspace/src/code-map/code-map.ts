import { searchableText } from '@crewline/secrets';
import { setImmediate } from 'node:timers/promises';
import type { Repository, TreeFile } from '../repository.ts';
import { isMappable } from './definitions.ts';
import { FileRanking, isAside } from './rank-files.ts';

/** A larger file is most often generated. */
const FILE_BYTES = 400_000;
const READ_BYTES = 48 * 1024 * 1024;
const NOT_OWN = /(^|\/)(node_modules|vendor|third_party|dist|\.[^/]+)\/|\.min\.js$|\.pb\.go$|_pb2\.py$/;

/** The first files get the most names. */
const namesAt = (place: number) => (place < 5 ? 12 : place < 15 ? 7 : 4);

/** A line for each source file, with its main definitions. The most important come first. */
export async function mapCode(repository: Repository, files: TreeFile[], idea: string): Promise<string[]> {
  let room = READ_BYTES;
  const sources = files
    .filter(
      ({ path, size, mode }) =>
        mode !== '120000' && size <= FILE_BYTES && isMappable(path) && !NOT_OWN.test(path),
    )
    .sort((a, b) => Number(isAside(a.path)) - Number(isAside(b.path)))
    .filter(({ size }) => (room -= size) >= 0);
  const ranking = new FileRanking(idea);
  for await (const [{ path }, bytes] of repository.contents(sources)) {
    ranking.add(path, searchableText(bytes) ?? '');
    // Other steps must keep their locks meanwhile.
    await setImmediate();
  }
  return ranking.ranked().map(({ path, names }, place) => {
    const shown = names.slice(0, namesAt(place));
    return shown.length > 0
      ? `${path}: ${shown.join(', ')}${names.length > shown.length ? ', …' : ''}`
      : path;
  });
}
