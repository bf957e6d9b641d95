import { errorMessage } from '@crewline/contracts';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import type { Browser, Page } from 'playwright-core';
import type { CheckRequest } from './command-line.ts';
import { openFiles } from './file-site.ts';
import { isLocal, PageWatch } from './page-watch.ts';
import { awaitServer, serverAddress, startServer } from './server-site.ts';
import { SiteError, type Site } from './site.ts';
import { StepRunner } from './steps.ts';
import { verdict, verdictOnVisit, type Verdict } from './verdict.ts';

export interface CheckOptions {
  cwd: string;
  /** For the page's outside requests. */
  proxy?: string;
  screenshotFolder?: string;
  /** `file` or `served`, in place of what the project's files suggest. */
  opening?: string;
}

const LOAD_TIMEOUT_MS = 30_000;
const ACTION_TIMEOUT_MS = 10_000;
const OUTLINE_TIMEOUT_MS = 20_000;
/** Beyond a step's own waits. A script that never ends blocks every call to the page. */
const FROZEN_MS = 35_000;
const FROZEN = 'the page stopped answering; look for an endless loop';

export async function checkPage(
  browser: Browser,
  request: CheckRequest,
  options: CheckOptions,
): Promise<Verdict> {
  let site: Site;
  try {
    site = await openSite(request, options);
  } catch (error) {
    if (error instanceof SiteError) return verdict('failed', error.message);
    throw error;
  }
  try {
    return await visit(browser, site, request, options);
  } finally {
    await site.close();
  }
}

function openSite({ page, serve }: CheckRequest, { cwd, opening }: CheckOptions): Promise<Site> {
  const url = serverAddress(page ?? '');
  if (url && !isLocal(url))
    throw new SiteError(`${url.host} is not this project. Name a file, or a port on localhost`);
  if (serve) return startServer(serve, page ?? '/', cwd);
  return url ? awaitServer(url) : openFiles(page ?? 'index.html', cwd, opening);
}

async function visit(
  browser: Browser,
  site: Site,
  request: CheckRequest,
  options: CheckOptions,
): Promise<Verdict> {
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, locale: 'en-US' });
  try {
    context.setDefaultTimeout(ACTION_TIMEOUT_MS);
    context.setDefaultNavigationTimeout(LOAD_TIMEOUT_MS);
    const page = await context.newPage();
    const watch = new PageWatch(site);
    await watch.attach(page, options.proxy);
    const runner = new StepRunner(page, request.steps, request.timeoutMs);
    const failure = await loadAndAct(page, site, request, watch, runner);

    const outline = await page
      .locator('html')
      .ariaSnapshot({ timeout: OUTLINE_TIMEOUT_MS })
      .catch(() => null);
    if (outline === null) return verdict('failed', FROZEN, failure ? [failure] : []);
    if (options.screenshotFolder) {
      const name =
        site.url
          .slice(site.root.length)
          .replace(/[?#].*/, '')
          .replace(/\W+/g, '-')
          .replace(/^-|-$/g, '')
          .slice(0, 80) || 'page';
      await page.screenshot({ path: join(options.screenshotFolder, `${name}.png`) }).catch(() => {});
    }
    const body = outline.replace(/^- document:?\s?/, '').replace(/^ {2}/gm, '');
    return verdictOnVisit({
      findings: watch.findings,
      steps: request.steps.length,
      failure,
      weakness: runner.weakness,
      outline: body,
    });
  } finally {
    await context.close();
  }
}

/** Resolves to the first failure, or null. */
async function loadAndAct(
  page: Page,
  site: Site,
  request: CheckRequest,
  watch: PageWatch,
  runner: StepRunner,
): Promise<string | null> {
  let doing = 'loading the page';
  try {
    await page.goto(site.url);
    await unlessFrozen(
      runner.changes.rememberAround(() => watch.settle()),
      FROZEN_MS,
    );
    for (const [index, step] of request.steps.entries()) {
      doing = `step ${index + 1}, "${`${step.verb} ${step.argument}`.trim()}"`;
      // Text is absent, and all is unchanged, while the page has yet to react.
      if (step.verb === 'absent' || step.verb === 'unchanged') await watch.settle();
      await unlessFrozen(runner.run(step), request.timeoutMs + FROZEN_MS);
    }
    if (request.steps.length > 0) await watch.settle();
    return null;
  } catch (error) {
    return `${doing}: ${errorMessage(error).split('\n')[0]}`;
  }
}

async function unlessFrozen(work: Promise<void>, limitMs: number): Promise<void> {
  const done = new AbortController();
  const frozen = setTimeout(limitMs, undefined, { signal: done.signal }).then(() => {
    throw new Error(FROZEN);
  });
  await Promise.race([work, frozen]).finally(() => done.abort());
}
