// Whether a page is checked as a file or over HTTP: the way that its user is told to open it.
import { needsServer, staticPage } from '@crewline/ecosystems/web';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';

/** The pages beside the one that is opened count too, since links lead to them. */
export async function isOpenedAsFile(file: string, cwd: string): Promise<boolean> {
  const folder = dirname(file);
  const isPart = folder === projectRoot(cwd) || existsSync(join(folder, 'package.json'));
  if (!isPart || needsServer(readFileSync(file, 'utf8'))) return false;
  const paths = listFiles(folder, 1).map((path) => relative(folder, path));
  const page = await staticPage({
    paths,
    allPaths: paths,
    has: (path) => paths.includes(path),
    read: async (path) => (paths.includes(path) ? readFileSync(join(folder, path), 'utf8') : ''),
  });
  return page?.isFile ?? false;
}

/** A check may have changed into a folder such as public/, which is no project by itself. */
function projectRoot(cwd: string): string {
  for (let folder = cwd; folder !== dirname(folder); folder = dirname(folder))
    if (existsSync(join(folder, '.git'))) return folder;
  return cwd;
}

function listFiles(folder: string, depth: number): string[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isFile()) return [path];
    return entry.isDirectory() && depth > 0 && !entry.name.startsWith('.') ? listFiles(path, depth - 1) : [];
  });
}
