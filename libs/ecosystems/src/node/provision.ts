// Fetches Node and package managers as npm packages, since the registry is all that a sandbox can reach.
import { shellQuote } from '@crewline/contracts';
import type { Commands } from '../ecosystem.ts';
import { writeFileLines } from '../shell.ts';
import type { WantedNode } from './node-version.ts';
import { isBerry, type PackageManager } from './package-manager.ts';
import { YARN_LAUNCHER } from './yarn-launcher.ts';

/**
 * `fetch` keeps to the machine's npm and Node, which are known to work together. A version that does not exist is
 * only named, while any other failure fails the whole, so that it is tried again.
 */
const FUNCTIONS = `mkdir -p "$CREWLINE_TOOLS/bin"
failed=0
fetch() {
  folder=$1; shift
  said=$(PATH=\${PATH#"$CREWLINE_TOOLS/bin:"} npm install --prefix "$CREWLINE_TOOLS/$folder" --no-package-lock --loglevel=error "$@" 2>&1) && return
  case $said in *ETARGET* | *E404*) ;; *) failed=1; echo "$said" ;; esac
  return 1
}
link() { ln -sf "../$1/node_modules/$2" "$CREWLINE_TOOLS/bin/" && hash -r; }`;

/** Native modules must be compiled against the Node that loads them. */
const USE_FETCHED_HEADERS =
  'if [ -d "$CREWLINE_TOOLS/node/node_modules/node/include" ]; then export npm_config_nodedir="$CREWLINE_TOOLS/node/node_modules/node"; fi';

/** Before 11, pnpm reads its settings under npm's names. npm warns about this one, so only pnpm's projects get it. */
const PNPM_FOLDERS = 'export npm_config_store_dir="$pnpm_config_store_dir"';

export function toolCommands(
  node: WantedNode | undefined,
  manager: PackageManager,
): Pick<Commands, 'provision' | 'activate'> {
  const steps = [node && fetchNode(node), fetchManager(withNpmFor(node, manager))].filter(Boolean);
  const activations = [node && USE_FETCHED_HEADERS, manager.name === 'pnpm' && PNPM_FOLDERS].filter(Boolean);
  return {
    provision: steps.length > 0 && [FUNCTIONS, ...steps, 'exit $failed'].join('\n'),
    activate: activations.join('\n'),
  };
}

/** The machine's npm may not start on an older Node. */
function withNpmFor(node: WantedNode | undefined, manager: PackageManager): PackageManager {
  if (!node || node.major >= 22 || manager.name !== 'npm' || manager.major) return manager;
  return { ...manager, major: node.major >= 18 ? 10 : node.major >= 12 ? 8 : 6 };
}

/**
 * The package `node` only has a script that fetches the platform's package, so that one is fetched directly, and
 * runs no script. It is linked only once it has been seen to start. The first part of a project to ask wins.
 */
function fetchNode({ range, download, major, source }: WantedNode): string {
  const isAppleSilicon = process.platform === 'darwin' && process.arch === 'arm64';
  const name = `node-${isAppleSilicon ? 'bin-' : ''}${process.platform}-${process.arch}`;
  const attempt = (versions: string) =>
    `fetch node --ignore-scripts ${shellQuote(`node@npm:${name}@${versions}`)}`;
  const warning = `echo ${shellQuote(`warning: ${source} asks for Node ${range.replaceAll('-0', '')}, but commands run on`)} "$(node --version)."`;
  return `if [ -e "$CREWLINE_TOOLS/bin/node" ]; then
  case $(node --version) in v${major}.*) ;; *) ${warning} ;; esac
else
  is_wanted=yes
  ${attempt(download)} || { is_wanted=; ${attempt(`${major}`)}; }
  if "$CREWLINE_TOOLS/node/node_modules/node/bin/node" --version; then
    link node node/bin/node
  else
    is_wanted=
    rm -rf "$CREWLINE_TOOLS/node"
  fi
  [ -n "$is_wanted" ] || ${warning}
fi`;
}

function fetchManager(manager: PackageManager): string | undefined {
  const { name, major, version } = manager;
  if (name === 'npm' && !major) return undefined;
  const isClassicYarn = name === 'yarn' && !isBerry(manager);
  const packageName = isBerry(manager) ? '@yarnpkg/cli-dist' : name;
  const attempts = [version, major ?? 'latest'].flatMap((wanted) =>
    wanted ? `fetch ${name} ${shellQuote(`${packageName}@${wanted}`)}` : [],
  );
  const programs = { npm: ['npm', 'npx'], pnpm: ['pnpm', 'pnpx'], yarn: ['yarn'], bun: ['bun', 'bunx'] }[
    name
  ];
  const expose = isClassicYarn
    ? `${writeFileLines('"$CREWLINE_TOOLS/bin/yarn"', YARN_LAUNCHER)}\nchmod +x "$CREWLINE_TOOLS/bin/yarn"; hash -r`
    : programs.map((program) => `link ${name} .bin/${program}`).join('; ');
  const isPresent = `${name} --version 2>/dev/null | grep -q '^${major ?? '[0-9]*'}\\.'`;
  return `if [ ! -e "$CREWLINE_TOOLS/bin/${name}" ]${isClassicYarn ? '' : ` && ! ${isPresent}`} && { ${attempts.join(' || ')}; }; then
${expose}
fi
${isPresent} || echo "warning: The project uses ${[name, major].join(' ').trim()}, but commands have $(${name} --version 2>/dev/null || echo none)."`;
}
