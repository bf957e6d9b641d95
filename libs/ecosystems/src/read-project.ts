// What a project's own files say about how to install, check and run it.
import { shellQuote } from '@crewline/contracts';
import { posix } from 'node:path';
import type { Ecosystem } from './ecosystem.ts';
import { ecosystems } from './ecosystems.ts';

export interface ProjectShape {
  installs: string[];
  checks: string[];
  howToRun: string[];
  /** Changes whenever the dependencies may have. */
  manifests: string;
}

interface Trees {
  files(treeish: string): Promise<{ path: string; blob: string }[]>;
  text(treeish: string, path: string): Promise<string>;
}

const isManifest = (path: string) =>
  ecosystems.some(({ manifest, commands }) => commands && manifest?.test(posix.basename(path)));
const NOT_A_PART = /(^|\/)(\.|tests?\/|fixtures\/|testdata\/|examples?\/|docs?\/|vendor\/|templates?\/)/;
const MAX_PARTS = 10;

/** The root counts as a part of the project, and so does each folder with a manifest, two levels down. */
export async function readProject(repository: Trees, treeish: string): Promise<ProjectShape> {
  const files = await repository.files(treeish);
  const manifests = files.filter(
    ({ path }) => isManifest(path) && path.split('/').length <= 3 && !NOT_A_PART.test(path),
  );
  const folders = [...new Set(['.', ...manifests.map(({ path }) => posix.dirname(path))])].slice(
    0,
    MAX_PARTS,
  );
  const shape: ProjectShape = {
    installs: [],
    checks: [],
    howToRun: [],
    manifests: manifests.map(({ blob }) => blob).join(),
  };

  const doneAtRoot = new Set<Ecosystem>();
  for (const folder of folders) {
    const prefix = folder === '.' ? '' : `${folder}/`;
    const isNested = (path: string) =>
      folders.some((other) => other.length > prefix.length && path.startsWith(`${other}/`));
    const paths = files.flatMap(({ path }) =>
      path.startsWith(prefix) && !isNested(path) ? [path.slice(prefix.length)] : [],
    );
    const part = {
      paths,
      has: (path: string) => paths.includes(path),
      read: (path: string) => repository.text(treeish, prefix + path),
    };
    const within = (command: string | false | undefined) =>
      command ? [prefix ? `(cd ${shellQuote(`./${folder}`)} && ${command})` : command] : [];

    for (const ecosystem of ecosystems.filter((candidate) => !doneAtRoot.has(candidate))) {
      const { install, check, setUp, start, coversParts } = (await ecosystem.commands?.(part)) ?? {};
      if (coversParts && !prefix) doneAtRoot.add(ecosystem);
      shape.installs.push(...within(install));
      shape.checks.push(...within(check));
      if (start) shape.howToRun.push(...within(setUp), ...within(start));
    }
  }
  return shape;
}
