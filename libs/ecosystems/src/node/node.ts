import { shellQuote } from '@crewline/contracts';
import { posix } from 'node:path';
import type { Commands, Ecosystem, Part } from '../ecosystem.ts';
import { javascript, tsx, typescript } from './language.ts';
import { entryPoint } from './entry-point.ts';
import { wantedNode } from './node-version.ts';
import { dependenciesOf, parsePackageJson } from './package-json.ts';
import { detectPackageManager, installCommand, LOCK_FILES } from './package-manager.ts';
import { toolCommands } from './provision.ts';
import { relockCommand } from './relock.ts';
import { nodeReporting } from './reporting.ts';
import { testScripts } from './test-scripts.ts';
import {
  buildCommand,
  checkCommand,
  installHooks,
  plainTestCommand,
  startCommands,
  type NodeProject,
} from './scripts.ts';
import { readMembers } from './workspaces.ts';

export const node: Ecosystem = {
  manifest: /^package(-lock)?\.json$/,
  commands,
  languages: [javascript, typescript, tsx],
  lockFiles: LOCK_FILES,
  reporting: nodeReporting,
  supportFiles: ['package.json', ...LOCK_FILES, 'pnpm-workspace.yaml', 'tsconfig.json'],
  testSettings: ['{jest,vitest,playwright,ava}.config.*', '.mocharc.*', '.taprc'],
  testScripts,
  noTests: [/Error: no test specified/, /^[#ℹ] tests 0$/m, /No test(s| files) found/, /^\s*0 passing/m],
  someTests: [/^[#ℹ] tests [1-9]/m, /\b[1-9]\d* (pass(ed|ing)?|fail(ed|ing)?|errors?)\b/],
  missingSetup: [
    // A path, or an alias such as @/x, #x or src/x, is the project's own file.
    /(Cannot find (module|package)|Failed to (resolve import|load url)|Could not resolve:?) ['"]?(?!(src|lib|app|dist)\/)(@\w[\w.-]*\/)?\w[\w./-]*['" ]/,
    /tried to access \S+, but it isn't declared/,
    /^(\S*sh|\S+ \S+: sh): (\d+: |line \d+: )?[\w-]+: (command )?not found$|^command not found: [\w-]+$/m,
    /Could not locate the bindings file|compiled against a different Node\.js version/,
    /browserType\.launch\w*: Executable doesn't exist/,
    // The ports of PostgreSQL, MySQL, Redis, MongoDB, RabbitMQ, Elasticsearch and memcached.
    /ECONNREFUSED \S*:(5432|3306|6379|27017|5672|9200|11211)\b|Can't reach database server/,
  ],
  caches: [
    ...'node_modules .next/ .nuxt/ .svelte-kit/ .vite/ .turbo/ .parcel-cache/ .pnpm-store/'.split(' '),
    ...'.pnp.cjs .pnp.loader.mjs **/.yarn/install-state.gz **/.yarn/unplugged/'.split(' '),
    ...'.tap/ .nyc_output/ *.tsbuildinfo npm-debug.log* yarn-error.log'.split(' '),
  ],
  binFolder: 'node_modules/.bin',
};

async function commands(part: Part): Promise<Commands> {
  if (!part.has('package.json')) {
    // A version file at the root also holds for the packages below it.
    const hasPackages = part.allPaths.some((path) => /^[^/]+\/package\.json$/.test(path));
    if (hasPackages) return toolCommands(await wantedNode(part, parsePackageJson('')), { name: 'npm' });
    const entry = await entryPoint(part);
    return {
      check: await plainTestCommand(part),
      start: entry ? `node ${shellQuote(entry.path)}` : undefined,
    };
  }
  const manifest = parsePackageJson(await part.read('package.json'));
  const manager = await detectPackageManager(part, manifest);
  const members = await readMembers(part, manifest);
  const project = { part, manifest, manager, members };

  // Yarn from 2 on runs no script before an install.
  const needsInstall =
    members.length > 0 || manager.name === 'yarn' || Object.keys(dependenciesOf(manifest)).length > 0;
  const install = needsInstall && installCommand(manager);
  const packageFolders = ['.', ...members.map(({ folder }) => folder)].map((folder) =>
    posix.join(folder, 'node_modules'),
  );
  return {
    ...toolCommands(await wantedNode(part, manifest, manager), manager),
    coversParts: members.length > 0,
    install,
    relock: await relockCommand(part, manager),
    build: buildCommand(project),
    check: checkCommand(project) ?? (await plainTestCommand(part)),
    ...(await startCommands(project, needsInstall)),
    setUp: install,
    reused: install ? [...packageFolders, '.pnp.cjs', '.pnp.loader.mjs', '.yarn', ...LOCK_FILES] : [],
    afterCached: installHooks(project),
    inputs: installInputs(project),
  };
}

const SETTINGS =
  /^(\.(npmrc|yarnrc(\.yml)?|nvmrc|node-version|tool-versions|pnpmfile\.[cm]js)|pnpm-workspace\.yaml|bunfig\.toml)$/;
/** Patches are applied to installed packages, and Prisma's client is generated into them. */
const APPLIED = /^(patches|\.yarn\/(patches|plugins|releases))\/|\.prisma$/;

function installInputs({ part, manifest, manager, members }: NodeProject): string[] {
  const packages = [{ folder: '.', manifest }, ...members];
  const manifests = new Set(packages.map(({ folder }) => posix.join(folder, 'package.json')));
  // npm links a folder that is named by `file:`. The others copy it, as all do an archive.
  const copied = packages
    .flatMap((one) =>
      Object.values(dependenciesOf(one.manifest)).flatMap((wanted) =>
        /^(file:|\.\.?\/)/.test(wanted) ? posix.join(one.folder, wanted.replace(/^file:/, ''), '.') : [],
      ),
    )
    .map((path) => path.replace(/\/$/, ''));
  const isCopied = (path: string) =>
    copied.some(
      (source) =>
        path === source ||
        (manager.name === 'npm' ? path === `${source}/package.json` : path.startsWith(`${source}/`)),
    );
  return part.allPaths.filter(
    (path) =>
      manifests.has(path) ||
      path === manager.lockFile ||
      SETTINGS.test(path) ||
      APPLIED.test(path) ||
      isCopied(path),
  );
}
