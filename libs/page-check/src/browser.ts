import { findExecutables } from '@crewline/programs';
import { chromium, type Browser } from 'playwright-core';

const NAMES = [
  'chromium',
  'chromium-browser',
  'google-chrome',
  'google-chrome-stable',
  'Google Chrome',
  'Chromium',
];
const MACOS_FOLDERS = ['Google Chrome', 'Chromium'].map((name) => `/Applications/${name}.app/Contents/MacOS`);

export const HOW_TO_GET_CHROMIUM =
  'Install it with `sudo apt-get install chromium` (Debian), `sudo dnf install chromium`, or Google Chrome (Ubuntu, whose Chromium is a snap, and macOS).';

export function findChromium(searchPath: string | undefined): string | undefined {
  const folders = [searchPath, ...MACOS_FOLDERS].join(':');
  return findExecutables(NAMES, folders).at(0);
}

export function launchBrowser(executablePath: string): Promise<Browser> {
  return chromium.launch({
    executablePath,
    args: [
      '--disable-gpu',
      '--disable-quic',
      '--no-first-run',
      '--disable-background-networking',
      '--disable-component-update',
      '--disable-sync',
      // The checker fetches what a page asks of the outside, so the browser's own requests go nowhere.
      '--no-proxy-server',
      '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1, EXCLUDE ::1',
    ],
  });
}
