import { cacheFolder, findExecutables } from '@crewline/programs';
import { execa } from 'execa';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rm, symlink } from 'node:fs/promises';
import { join } from 'node:path';

/** The folder of a package's programs, fetched once. A conda environment cannot be moved, so a link marks it ready. */
export async function fetchCondaPackage(name: string, version: string): Promise<string> {
  const ready = join(cacheFolder(), `${name}-${version}`);
  if (existsSync(ready)) return join(ready, 'bin');
  const [conda] = findExecutables(['micromamba', 'mamba', 'conda'], process.env.PATH);
  if (!conda) throw new Error(`These tests need micromamba, mamba or conda, to fetch ${name}.`);

  await mkdir(cacheFolder(), { recursive: true });
  const folder = await mkdtemp(`${ready}-`);
  const prefix = join(folder, 'environment');
  const channel = ['--override-channels', '--channel', 'conda-forge'];
  try {
    await execa(conda, ['create', '--yes', '--quiet', '--prefix', prefix, ...channel, `${name}=${version}`]);
    await symlink(prefix, ready);
  } catch (error) {
    await rm(folder, { recursive: true, force: true });
    // Another test may have fetched it meanwhile.
    if (!existsSync(ready)) throw error;
  }
  return join(ready, 'bin');
}
