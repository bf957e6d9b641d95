// Which of a project's scripts build, test and start it.
import { shellQuote } from '@crewline/contracts';
import type { Part } from '../ecosystem.ts';
import { inOrder } from '../shell.ts';
import type { PackageJson } from './package-json.ts';
import type { PackageManager } from './package-manager.ts';
import type { Member } from './workspaces.ts';

export interface NodeProject {
  part: Part;
  manifest: PackageJson;
  manager: PackageManager;
  members: Member[];
}

/** Whether a script, or one that it starts, runs the script `build`. */
const RUNS_BUILD = /\b(npm run|(pnpm|yarn)( run)?|bun run) build(?![\w:-])/;
/** What an install script may do that needs no repeating for other code. */
const NOT_A_BUILD =
  /^\s*(npx |pnpm (exec )?|yarn )?(husky|simple-git-hooks|lefthook|patch-package|is-ci|git config|playwright install|echo|true|exit 0)\b/;
/** Root scripts that only run the members' own, and stop at the first that fails. */
const YARN_FAN_OUT = /^yarn workspaces( run)? test$/;
const PNPM_FAN_OUT =
  /^pnpm(?=.* (-r|--recursive|-F|--filter)\b)( (run|-r|--(recursive|color|stream|parallel|if-present)|(-F|--filter)[ =]([\w@./-]+|'[\w@./*!-]+'|"[\w@./*-]+")))+ [\w:]+$/;

function run({ name }: PackageManager, script: string): string {
  // `bun test` is bun's own runner, and not the script.
  return name !== 'bun' && ['test', 'start'].includes(script) ? `${name} ${script}` : `${name} run ${script}`;
}

const inFolder = (folder: string, command: string | undefined) =>
  command && `(cd ${shellQuote(`./${folder}`)} && ${command})`;

function testScript({ scripts }: PackageJson): string | undefined {
  return ['test', 'test:unit', 'test:ci'].find(
    (name) => scripts[name]?.trim() && !/no test specified/.test(scripts[name]),
  );
}

/** An install runs these too, but its result is copied to folders with other code. */
function installScripts({ scripts }: PackageJson): string[] {
  return ['install', 'postinstall', 'prepare'].filter((name) =>
    scripts[name]?.split(/&&|\|\||;/).some((step) => step.trim() && !NOT_A_BUILD.test(step)),
  );
}

function buildsWithin({ scripts }: PackageJson, names: string[]): boolean {
  return names
    .flatMap((name) => [scripts[`pre${name}`], scripts[name]])
    .some((script) => script && (RUNS_BUILD.test(script) || script === scripts.build));
}

export function buildCommand({ part, manifest, manager, members }: NodeProject): string | undefined {
  const steps = (own: PackageJson, wantsBuild: boolean) => {
    const scripts = installScripts(own);
    if (wantsBuild && own.scripts.build && !buildsWithin(own, scripts)) scripts.push('build');
    return inOrder(...scripts.map((script) => run(manager, script)));
  };
  const isAddon = part.has('binding.gyp') && !manifest.scripts.install;
  return inOrder(
    isAddon && "npm exec -c 'node-gyp rebuild'",
    // A root's `build` is taken to build the members.
    ...members.map((member) => inFolder(member.folder, steps(member.manifest, !manifest.scripts.build))),
    steps(manifest, !buildsWithin(manifest, ['test'])),
  );
}

export function checkCommand({ part, manifest, manager, members }: NodeProject): string | undefined {
  const script = testScript(manifest);
  const text = manifest.scripts[script ?? '']?.trim() ?? '';
  const tested = members.filter((member) => testScript(member.manifest));
  const isAlone = !manifest.scripts[`pre${script}`] && !manifest.scripts[`post${script}`];
  // Only the recursive command may get this flag. With it, a plain `pnpm test` exits 0 after a failure.
  if (isAlone && PNPM_FAN_OUT.test(text)) return text.replace('pnpm', 'pnpm --no-bail');
  if (tested.length > 0 && (!script || (isAlone && YARN_FAN_OUT.test(text))))
    return checkMembers(manager, members);
  if (script) {
    const goOn = `${manager.name === 'npm' ? ' --' : ''} --continue`;
    return run(manager, script) + (/^turbo [\w: ]+$/.test(text) ? goOn : '');
  }
  const hasTests = part.allPaths.some((path) => /[._](test|spec)\.[cm]?[jt]sx?$/.test(path));
  return manager.name === 'bun' && hasTests ? 'bun test' : undefined;
}

function checkMembers(manager: PackageManager, members: Member[]): string {
  const isPlain = members.every(({ manifest }) => testScript(manifest) === (manifest.scripts.test && 'test'));
  if (isPlain && manager.name === 'npm') return 'npm test --workspaces --if-present';
  if (isPlain && manager.name === 'pnpm') return 'pnpm --recursive --no-bail run test';
  const checks = members.flatMap(({ folder, manifest }) => {
    const script = testScript(manifest);
    return script ? `${inFolder(folder, run(manager, script))} || failed=1; ` : [];
  });
  return `(failed=0; ${checks.join('')}exit $failed)`;
}

/** `build` is set where the start serves or runs what the build makes, as a development server does not. */
export function startCommands({ manifest, manager }: NodeProject): { start?: string; build?: string } {
  const { scripts, bin } = manifest;
  const [program] = typeof bin === 'string' ? [bin] : Object.values(bin ?? {});
  if (!scripts.start && scripts.dev) return { start: run(manager, 'dev') };
  const isDevServer = /^(vite( --.*)?|react-scripts start|\S+ (dev|serve)\b.*)$/.test(scripts.start ?? '');
  const needsBuild = scripts.build && !isDevServer && !buildsWithin(manifest, ['start', 'prepare']);
  return {
    start: scripts.start ? run(manager, 'start') : program && `node ${shellQuote(program)}`,
    build: needsBuild ? run(manager, 'build') : undefined,
  };
}
