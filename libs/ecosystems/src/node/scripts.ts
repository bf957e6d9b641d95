// Which of a project's scripts build, test and start it.
import { shellQuote } from '@crewline/contracts';
import { posix } from 'node:path';
import type { Commands, Part } from '../ecosystem.ts';
import { inOrder } from '../shell.ts';
import { openedBy, staticPage } from '../web.ts';
import { entryPoint } from './entry-point.ts';
import { dependenciesOf, type PackageJson } from './package-json.ts';
import type { PackageManager } from './package-manager.ts';
import type { Member } from './workspaces.ts';
import { inFolder } from '../run-plan.ts';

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

const inMember = (folder: string, command: string | undefined) => command && inFolder(folder, command);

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
    ...members.map((member) => inMember(member.folder, steps(member.manifest, !manifest.scripts.build))),
    steps(manifest, !buildsWithin(manifest, ['test'])),
  );
}

export function checkCommand({ part, manifest, manager, members }: NodeProject): string | undefined {
  const script = testScript(manifest);
  const text = manifest.scripts[script ?? '']?.trim() ?? '';
  const tested = members.filter((member) => testScript(member.manifest));
  const hook = (name: string) => manifest.scripts[name] && run(manager, name);
  const inPlaceOfScript = (command: string) => inOrder(hook(`pre${script}`), command, hook(`post${script}`));
  // Only the recursive command may get this flag. With it, a plain `pnpm test` exits 0 after a failure.
  if (PNPM_FAN_OUT.test(text)) return inPlaceOfScript(text.replace('pnpm', 'pnpm --no-bail'));
  if (tested.length > 0 && (!script || YARN_FAN_OUT.test(text)))
    return inPlaceOfScript(checkMembers(manager, members));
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

/** What an install does with the code, which a copied install has done with other code. */
export function installHooks({ manifest, manager, members }: NodeProject): string | undefined {
  const hooks = (own: PackageJson) => inOrder(...installScripts(own).map((script) => run(manager, script)));
  const hasOwnPrograms =
    members.some((member) => member.manifest.bin) ||
    Object.values(dependenciesOf(manifest)).some((wanted) => wanted.startsWith('file:'));
  return inOrder(
    // An install makes the programs of linked packages executable, and a checkout undoes that.
    hasOwnPrograms && '(chmod -f +x node_modules/.bin/* || true)',
    ...members.map((member) => inMember(member.folder, hooks(member.manifest))),
    hooks(manifest),
  );
}

/** The text of these scripts, and of those that they name. */
function scriptsBehind({ scripts }: PackageJson, roots: string[]): string {
  const names = new Set(roots.flatMap((name) => [`pre${name}`, name]));
  for (const name of names)
    for (const word of scripts[name]?.match(/[\w:*-]+/g) ?? []) {
      const wanted = word.replace(/^npm:/, '');
      const fits = (other: string) =>
        wanted.endsWith(':*') ? other.startsWith(wanted.slice(0, -1)) : other === wanted;
      for (const other of Object.keys(scripts).filter(fits)) names.add(other);
    }
  return [...names].map((name) => scripts[name] ?? '').join('\n');
}

/** `startBuild` is set where the start serves or runs what the build makes, as a development server does not. */
export async function startCommands(
  { part, manifest, manager }: NodeProject,
  installs: boolean,
): Promise<Pick<Commands, 'start' | 'startBuild' | 'aliases' | 'startScripts'>> {
  const { scripts, bin, name = '' } = manifest;
  const programs = typeof bin === 'string' ? { [posix.basename(name)]: bin } : (bin ?? {});
  const [programName, program] = Object.entries(programs)[0] ?? [];
  // A script that only opens a page is the web ecosystem's to print, since `open` is not on every system.
  if (openedBy(scripts.start) && (await staticPage(part))) return {};
  // A `dev` script that only recompiles runs nothing.
  const isWatcher = /^(tsc|tsup|rollup|babel|unbuild|jest|vitest|(npx )?tailwindcss)\b[^&]*$/.test(
    scripts.dev ?? '',
  );
  const script = scripts.start ? 'start' : scripts.dev && !isWatcher && !program ? 'dev' : undefined;
  const text = scripts[script ?? '']?.trim() ?? '';
  const file = program ?? (script || manifest.exports ? undefined : (await entryPoint(part))?.path);
  const direct = file && `node ${shellQuote(file)}`;

  const isDevServer =
    script === 'dev' || /^(vite( --.*)?|react-scripts start|(npx )?(?!npx )\S+ (dev|serve)\b.*)$/.test(text);
  const isBuilt = buildsWithin(manifest, [...(script ? [script] : []), ...(installs ? ['prepare'] : [])]);
  return {
    start: script ? run(manager, script) : direct,
    startBuild: scripts.build && !isDevServer && !isBuilt && run(manager, 'build'),
    aliases: [text, direct, programName, script && `${manager.name} run ${script}`].flatMap(
      (alias) => alias || [],
    ),
    startScripts: script && scriptsBehind(manifest, [script]),
  };
}

/** Node finds such files by itself. */
export async function plainTestCommand({ paths, read }: Part): Promise<string | undefined> {
  const tests = paths.filter(
    (path) =>
      /\.test\.[cm]?js$/.test(path) && !/(^|\/)(\.|(node_modules|vendor|fixtures|examples?)\/)/.test(path),
  );
  for (const path of tests.slice(0, 20)) if (/['"]node:test['"]/.test(await read(path))) return 'node --test';
  return undefined;
}
