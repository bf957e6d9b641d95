import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ignoreRules } from './generated.ts';
import { git } from './git.ts';
import { addCommits } from './history/folder-git.ts';
import { DraftRepository } from './history/draft-repository.ts';
import { ATTRIBUTES, Repository } from './repository.ts';

/** An ordinary repository at this commit, grown from the user's history, with no other branch and no link to the job's. */
export async function exportCode(
  repository: Repository,
  folder: string,
  commit: string | null,
): Promise<void> {
  await mkdir(folder, { recursive: true });
  const copy = new Repository(join(folder, '.git'));
  if (commit) {
    const draft = await DraftRepository.create(copy.path, [join(repository.path, 'objects')]);
    await addCommits(repository, draft, commit);
    await draft.stopBorrowing();
  }
  await git(['init', '--quiet', '--template=', '--initial-branch=main', folder]);
  if (!commit) return;
  await mkdir(join(copy.path, 'info'));
  await writeFile(
    join(copy.path, 'info/exclude'),
    ignoreRules(['dist/', 'build/', 'target/', 'coverage/'], []),
  );
  await writeFile(join(copy.path, 'info/attributes'), ATTRIBUTES);
  await copy.git(['read-tree', '--reset', '-u', 'HEAD'], { cwd: folder, env: { GIT_WORK_TREE: folder } });
}
