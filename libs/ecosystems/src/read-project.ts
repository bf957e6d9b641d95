// What a project's own files say about how to install, check and run it.
import { shellQuote } from '@crewline/contracts';
import { posix } from 'node:path';
import type { Ecosystem } from './ecosystem.ts';
import { ecosystems } from './ecosystems.ts';

/** The commands of all its parts, each written to run at the project's root. See `Commands`. */
export interface ProjectShape {
  provisions: string[];
  activations: string[];
  installs: string[];
  beforeSetups: string[];
  relocks: string[];
  builds: string[];
  checks: string[];
  howToRun: string[];
  /** Changes whenever the dependencies may have. */
  manifests: string;
}

interface Trees {
  files(treeish: string | null): Promise<{ path: string; blob: string }[]>;
  text(treeish: string | null, path: string): Promise<string>;
}

const isManifest = (path: string) =>
  ecosystems.some(({ manifest, commands }) => commands && manifest?.test(posix.basename(path)));
const NOT_A_PART =
  /(^|\/)(\.|_*(tests?|fixtures?|testdata|examples?|docs?|vendor|templates?|node_modules|third_party|bench(es|marks?)?|perf(-\w+)?)_*\/)/;
/** Beside a manifest at the root, this is the project's documentation, and often its largest install by far. */
const WEBSITE = /^(website|www|docs?-?site)\//;
const MAX_PARTS = 10;

/** The root counts as a part of the project, and so does each folder with a manifest, two levels down. */
export async function readProject(repository: Trees, treeish: string | null): Promise<ProjectShape> {
  const files = await repository.files(treeish);
  const candidates = files.filter(
    ({ path }) => isManifest(path) && path.split('/').length <= 3 && !NOT_A_PART.test(path),
  );
  const hasRoot = candidates.some(({ path }) => !path.includes('/'));
  const manifests = candidates.filter(({ path }) => !(hasRoot && WEBSITE.test(path)));
  const folders = [...new Set(['.', ...manifests.map(({ path }) => posix.dirname(path))])].slice(
    0,
    MAX_PARTS,
  );
  const shape: ProjectShape = {
    provisions: [],
    activations: [],
    installs: [],
    beforeSetups: [],
    relocks: [],
    builds: [],
    checks: [],
    howToRun: [],
    manifests: '',
  };
  const inputs = new Set(manifests.map(({ path }) => path));

  const doneAtRoot = new Set<Ecosystem>();
  for (const folder of folders) {
    const prefix = folder === '.' ? '' : `${folder}/`;
    const inner = folders.filter((other) => other !== '.' && other.startsWith(prefix) && other !== folder);
    const allPaths = files.flatMap(({ path }) =>
      path.startsWith(prefix) ? [path.slice(prefix.length)] : [],
    );
    const paths = allPaths.filter((path) => !inner.some((other) => (prefix + path).startsWith(`${other}/`)));
    const own = new Set(paths);
    const part = {
      paths,
      allPaths,
      has: (path: string) => own.has(path),
      read: (path: string) => repository.text(treeish, prefix + path),
    };
    const within = (command: string | false | undefined) =>
      command ? [prefix ? `(cd ${shellQuote(`./${folder}`)} && ${command})` : command] : [];

    for (const ecosystem of ecosystems.filter((candidate) => !doneAtRoot.has(candidate))) {
      const commands = (await ecosystem.commands?.(part)) ?? {};
      const { provision, activate } = commands;
      if (commands.coversParts && !prefix) doneAtRoot.add(ecosystem);
      if (provision && !shape.provisions.includes(provision)) shape.provisions.push(provision);
      if (activate && !shape.activations.includes(activate)) shape.activations.push(activate);
      shape.installs.push(...within(commands.install));
      shape.beforeSetups.push(...within(commands.beforeSetup));
      shape.relocks.push(...within(commands.relock));
      shape.builds.push(...within(commands.build));
      shape.checks.push(...within(commands.check));
      if (commands.start) shape.howToRun.push(...within(commands.setUp), ...within(commands.start));
      for (const path of commands.inputs ?? []) inputs.add(prefix + path);
    }
  }
  shape.manifests = files.flatMap(({ path, blob }) => (inputs.has(path) ? `${blob} ${path}` : [])).join('\n');
  return shape;
}
