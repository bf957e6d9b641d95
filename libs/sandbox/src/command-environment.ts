import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Machine } from './machine/machine.ts';
import { SYSTEM_PATH } from './machine/toolchains.ts';

/** Where things lie, as a command sees them. */
export interface Places {
  home: string;
  temporary: string;
  cache: string;
  drop: string;
  kit: string;
  tools?: string;
  proxyPort?: number;
}

/**
 * No pager, editor, prompt or notice: nobody is at the terminal. Colours are taken out of the output afterwards,
 * since NO_COLOR would fail a project's tests of its own colours.
 */
const UNATTENDED = {
  CI: '1',
  // With `dumb`, Node's readline ignores the arrow keys, also on the made-up terminal of a test.
  TERM: 'vt100',
  PAGER: 'cat',
  GIT_PAGER: 'cat',
  EDITOR: 'true',
  GIT_EDITOR: 'true',
  GIT_TERMINAL_PROMPT: '0',
  npm_config_yes: 'true',
  npm_config_audit: 'false',
  npm_config_fund: 'false',
  npm_config_update_notifier: 'false',
  HUSKY: '0',
  // These would fail a whole install, by downloading from a host that is no registry.
  PUPPETEER_SKIP_DOWNLOAD: '1',
  PLAYWRIGHT_SKIP_BROWSER_DOWNLOAD: '1',
  ELECTRON_SKIP_BINARY_DOWNLOAD: '1',
  CYPRESS_INSTALL_BINARY: '0',
  TURBO_TELEMETRY_DISABLED: '1',
  NX_DAEMON: 'false',
  YARN_ENABLE_TELEMETRY: '0',
  // With CI set, Yarn would refuse to install what an agent has added to package.json.
  YARN_ENABLE_IMMUTABLE_INSTALLS: 'false',
  // pnpm judges by the times of files, and would install again in every copy of a folder.
  pnpm_config_verify_deps_before_run: 'false',
  PIP_NO_INPUT: '1',
  PIP_DISABLE_PIP_VERSION_CHECK: '1',
  PIP_PROGRESS_BAR: 'off',
  PYTHONUNBUFFERED: '1',
};

/** node-gyp would download Node's headers from a host that is no registry, though most installs have them. */
const NODE_HOME = join(process.execPath, '../..');
const NODE_HEADERS = existsSync(join(NODE_HOME, 'include/node/node.h')) && { npm_config_nodedir: NODE_HOME };

/** All that a command's environment holds. `workspaceId` is the same for every command in one folder. */
export function commandEnvironment(
  machine: Machine,
  places: Places,
  workspaceId: string,
): Record<string, string> {
  // What pip installs outside a venv lasts for this workspace only, so a clean checkout starts without it.
  const pythonUserBase = join(places.cache, 'python', workspaceId);
  const path = [join(places.kit, 'bin'), join(pythonUserBase, 'bin'), ...machine.binFolders, SYSTEM_PATH];
  if (places.tools) path.unshift(join(places.tools, 'bin'));
  return {
    ...UNATTENDED,
    ...NODE_HEADERS,
    ...machine.variables,
    ...(places.proxyPort !== undefined && proxyVariables(places.proxyPort)),
    PATH: path.join(':'),
    HOME: places.home,
    USER: 'sandbox',
    SHELL: machine.shell,
    LANG: process.platform === 'darwin' ? 'en_US.UTF-8' : 'C.UTF-8',
    TMPDIR: places.temporary,
    CREWLINE_SCREENSHOTS: places.drop,
    CREWLINE_REPORTS: join(places.drop, 'reports'),
    ...(places.tools && { CREWLINE_TOOLS: places.tools }),
    XDG_CACHE_HOME: places.cache,
    npm_config_cache: join(places.cache, 'npm'),
    PNPM_HOME: join(places.cache, 'pnpm-home'),
    pnpm_config_store_dir: join(places.cache, 'pnpm-store'),
    YARN_GLOBAL_FOLDER: join(places.cache, 'yarn-global'),
    BUN_INSTALL_CACHE_DIR: join(places.cache, 'bun'),
    PIP_CACHE_DIR: join(places.cache, 'pip'),
    PIP_BREAK_SYSTEM_PACKAGES: '1',
    PYTHONUSERBASE: pythonUserBase,
    CARGO_HOME: join(places.cache, 'cargo'),
    GOPATH: join(places.cache, 'go'),
    GOCACHE: join(places.cache, 'go-build'),
    // Go's module cache is otherwise read-only, and an ordinary user could not delete the job.
    GOFLAGS: '-modcacherw -buildvcs=false',
  };
}

function proxyVariables(port: number): Record<string, string> {
  const proxy = `http://127.0.0.1:${port}`;
  const direct = 'localhost,127.0.0.1,::1,0.0.0.0';
  return {
    http_proxy: proxy,
    https_proxy: proxy,
    no_proxy: direct,
    HTTP_PROXY: proxy,
    HTTPS_PROXY: proxy,
    NO_PROXY: direct,
    YARN_HTTP_PROXY: proxy,
    YARN_HTTPS_PROXY: proxy,
  };
}
