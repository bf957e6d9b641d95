import { describeSize, limits, SetupError, type LeftOut } from '@crewline/contracts';
import { makePrivateFolder, removePrivateFolder } from '@crewline/programs';
import { layOut, Mirror, type Reach, type RemoteRefs } from '@crewline/remotes';
import { UNREADABLE_NAME } from '@crewline/workspace';
import { packUpload } from '../pack-project.ts';
import { noHistory } from '../project-history.ts';

/** A commit of a remote repository as a .tar.gz, with its submodules, its large files and its history. */
export async function packRemote(mirror: Mirror, refs: RemoteRefs, ref: string | null, reach: Reach) {
  const commit = await mirror.fetch(refs, ref);
  const folder = makePrivateFolder();
  try {
    const { paths, leftOut } = await layOut(mirror, commit, folder, reach);
    const isUnreadable = (path: string) => path.includes('\ufffd');
    const missing: LeftOut[] = [
      ...leftOut,
      ...paths.filter(isUnreadable).map((path) => ({ path, reason: UNREADABLE_NAME })),
    ];
    const readable = paths.filter((path) => !isUnreadable(path));
    if (readable.length === 0) throw new SetupError(`${mirror.remote.url} holds no files.`);
    const history = await mirror
      .history(commit)
      .then((bytes) => (bytes ? { bytes } : noHistory('it is too large')), noHistory);
    const packed = await packUpload(folder, readable, history);
    if (!packed)
      throw new SetupError(
        `${mirror.remote.url} is over the limit of ${describeSize(limits.uploadBytes)} when packed.`,
      );
    return { ...packed, leftOut: missing };
  } finally {
    await removePrivateFolder(folder);
  }
}
