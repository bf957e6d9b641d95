// How hidden tests drive a web page.
import { findChromium, HOW_TO_GET_CHROMIUM, launchBrowser } from '@crewline/page-check';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Browser, Page } from 'playwright-core';

const ORIGIN = 'http://localhost';
let browser: Promise<Browser> | undefined;

/** The `index.html` nearest to the top, or else the nearest page of any name. */
function findPage(): string {
  const pages = readdirSync('.', { recursive: true, encoding: 'utf8' })
    .filter((path) => path.endsWith('.html') && !path.includes('node_modules'))
    .sort((a, b) => a.split('/').length - b.split('/').length);
  const page = pages.find((path) => /(^|\/)index\.html$/.test(path)) ?? pages[0];
  if (!page) throw new Error('The project has no HTML file');
  return page;
}

export async function newPage(): Promise<Page> {
  const chromium = findChromium(process.env.PATH);
  if (!chromium) throw new Error(`Chromium is missing. ${HOW_TO_GET_CHROMIUM}`);
  return (await (browser ??= launchBrowser(chromium))).newPage();
}

/** Makes a test that begins with the page just opened, and with nothing stored by an earlier test. */
export function onPage(test: (page: Page) => Promise<void>) {
  return async () => {
    const start = findPage();
    await using page = await newPage();
    await page.route(`${ORIGIN}/**`, (route) => {
      const path = join('.', decodeURIComponent(new URL(route.request().url()).pathname));
      return route.fulfill(existsSync(path) ? { path } : { status: 404 });
    });
    await page.goto(`${ORIGIN}/${start}`);
    await test(page);
  };
}
