import { shellQuote } from '@crewline/contracts';
import type { Commands, Ecosystem, Part } from './ecosystem.ts';
import { entryPoint } from './node/entry-point.ts';
import { parsePackageJson } from './node/package-json.ts';

export const web: Ecosystem = { commands, someTests: [/^check-page: (passed|failed)/m] };

const OPEN = process.platform === 'darwin' ? 'open' : 'xdg-open';
const OTHER_PROGRAM = /^(?!test_|conftest)[^/]+\.(py|go|php|rb)$|^(server|backend)\/[^/]+$/;

/** Browsers load modules only over HTTP. */
export const needsServer = (html: string) => /<script[^>]*\stype\s*=\s*["']?module/i.test(html);

/** The page that a command only opens in the browser. */
export const openedBy = (command = '') =>
  /^(?:xdg-)?open (["']?)([^"'&|;$]+\.html?)\1$/.exec(command.trim())?.[2];

/**
 * The page that a person opens, if it needs no server or build step of the project's own. The printed command and
 * check-page both go by this. It looks at paths up to one folder down.
 */
export async function staticPage(part: Part): Promise<{ path: string; isFile: boolean } | null> {
  const { paths, allPaths, has, read } = part;
  const pages = paths.filter((path) => /^[^/]+\.html$/.test(path));
  const path = has('index.html') ? 'index.html' : pages.length === 1 && pages[0];
  if (!path || allPaths.some((other) => OTHER_PROGRAM.test(other))) return null;
  const { scripts } = parsePackageJson(await read('package.json'));
  if (scripts.build || scripts.dev || (scripts.start && !openedBy(scripts.start))) return null;
  if ((await entryPoint(part))?.isServer) return null;
  return { path, isFile: !needsServer(await read(path)) };
}

async function commands(part: Part): Promise<Commands> {
  const page = await staticPage(part);
  if (!page) return {};
  const { path, isFile } = page;
  // A comment would swallow what is joined on after it, and zsh takes a pasted one for arguments.
  const hint = shellQuote(`Open http://localhost:8000/${encodeURI(path)}`);
  return {
    isPage: true,
    check: `check-page ${shellQuote(path)}`,
    start: isFile ? `${OPEN} ${shellQuote(path)}` : `echo ${hint} && python3 -m http.server -b 127.0.0.1`,
  };
}
