import { shellQuote } from '@crewline/contracts';
import type { Commands, Ecosystem, Part } from './ecosystem.ts';
import { parsePackageJson } from './node/package-json.ts';

export const web: Ecosystem = { commands, someTests: [/^check-page: (passed|failed)/m] };

const OPEN = process.platform === 'darwin' ? 'open' : 'xdg-open';

/** Only a page that needs no server or build step of its own can be judged by opening it. */
async function commands({ paths, has, read }: Part): Promise<Commands> {
  const pages = paths.filter((path) => /^[^/]+\.html$/.test(path));
  const path = has('index.html') ? 'index.html' : pages.length === 1 && pages[0];
  if (!path || paths.some((other) => /^[^/]+\.(py|go|php|rb)$/.test(other))) return {};
  const { scripts } = parsePackageJson(has('package.json') ? await read('package.json') : '');
  if (scripts.build || scripts.dev || scripts.start) return {};
  // Browsers load modules only over HTTP.
  const needsServer = /type=["']?module/.test(await read(path));
  return {
    check: `check-page ${shellQuote(path)}`,
    start: needsServer
      ? `python3 -m http.server  # then open http://localhost:8000/${encodeURI(path)}`
      : `${OPEN} ${shellQuote(path)}`,
  };
}
