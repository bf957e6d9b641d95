// What a project's own files say about how to install, check and run it.
import { posix } from 'node:path';
import type { Commands, Ecosystem } from './ecosystem.ts';
import { ecosystems } from './ecosystems.ts';
import { inFolder, printRun, type RunPlan, type SetUp } from './run-plan.ts';

/** The commands of all its parts, each written to run at the project's root. See `Commands`. */
export interface ProjectShape {
  provisions: string[];
  activations: string[];
  installs: string[];
  beforeSetups: string[];
  relocks: string[];
  builds: string[];
  checks: string[];
  run: RunPlan;
  /** `run`, as it is printed. */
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
  const shape: Omit<ProjectShape, 'run' | 'howToRun'> = {
    provisions: [],
    activations: [],
    installs: [],
    beforeSetups: [],
    relocks: [],
    builds: [],
    checks: [],
    manifests: '',
  };
  const inputs = new Set(manifests.map(({ path }) => path));

  const found: Found[] = [];
  const doneAtRoot = new Set<Ecosystem>();
  for (const folder of folders) {
    const prefix = folder === '.' ? '' : `${folder}/`;
    const inner = folders.filter((other) => other !== '.' && other.startsWith(prefix) && other !== folder);
    const allPaths = files.flatMap(({ path }) =>
      path.startsWith(prefix) ? [path.slice(prefix.length)] : [],
    );
    const paths = allPaths.filter((path) => !inner.some((other) => (prefix + path).startsWith(`${other}/`)));
    const [own, all] = [new Set(paths), new Set(allPaths)];
    const part = {
      paths,
      allPaths,
      has: (path: string) => own.has(path),
      read: async (path: string) => (all.has(path) ? repository.text(treeish, prefix + path) : ''),
    };
    const within = (command: string | false | undefined) => (command ? [inFolder(folder, command)] : []);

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
      found.push({ ...commands, folder });
      for (const path of commands.inputs ?? []) inputs.add(prefix + path);
    }
  }
  shape.manifests = files.flatMap(({ path, blob }) => (inputs.has(path) ? `${blob} ${path}` : [])).join('\n');
  const run = planRun(found);
  return { ...shape, run, howToRun: printRun(run) };
}

type Found = Commands & { folder: string };

const FRONT_END = /^(client|frontend|web|ui)$/;

function planRun(found: Found[]): RunPlan {
  const atRoot = found.filter(({ folder }) => folder === '.');
  const rootWords = atRoot.flatMap(({ startScripts = '' }) => startScripts.split(/[\s"'=;&()]+/));
  const isRunByRoot = ({ folder }: Found) =>
    folder !== '.' && rootWords.some((word) => `${posix.normalize(word)}/`.startsWith(`${folder}/`));
  // Beside a program at the root, other folders are more often its tools than its parts.
  const isAside = ({ folder }: Found) =>
    folder !== '.' &&
    atRoot.some(({ start }) => start) &&
    /^(tools?|scripts?|demos?|samples?|e2e)(\/|$)/.test(folder);
  // Beside a program, a page of another name than index.html is a sample or a report.
  const isSample = ({ isPage, start }: Found) =>
    isPage && !String(start).includes('index.html') && found.some((other) => other.start && !other.isPage);
  const started = found.filter(
    (part) => part.start && !isRunByRoot(part) && !isAside(part) && !isSample(part),
  );
  // A front end that has only a build is served by another part, and must be built before the root is.
  const needed = [...found.filter((part) => !atRoot.includes(part)), ...atRoot].filter(
    (part) => started.includes(part) || isRunByRoot(part) || (FRONT_END.test(part.folder) && part.startBuild),
  );
  return {
    setUps: [...needed.flatMap(installOf), ...needed.flatMap(buildOf)],
    starts: started.map(({ folder, start, aliases = [], isPage, check }) => ({
      folder,
      command: start || '',
      aliases,
      pageCheck: (isPage && check) || undefined,
    })),
    reused: needed.flatMap(({ folder, reused = [] }) => reused.map((path) => posix.join(folder, path))),
  };
}

function installOf({ folder, setUp, install, afterCached }: Found): SetUp[] {
  if (!setUp) return [];
  const kind = setUp === install ? 'cached' : 'install';
  return [
    {
      command: inFolder(folder, setUp),
      kind,
      afterCached: afterCached ? inFolder(folder, afterCached) : undefined,
    },
  ];
}

function buildOf({ folder, startBuild }: Found): SetUp[] {
  return startBuild ? [{ command: inFolder(folder, startBuild), kind: 'build' }] : [];
}
