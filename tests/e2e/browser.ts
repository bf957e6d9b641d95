import { findExecutable } from '@crewline/programs';
import axe from 'axe-core';
import { chromium, type Browser, type BrowserContext } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';

export const executablePath = ['chromium', 'chromium-browser', 'google-chrome']
  .map((name) => findExecutable(name, process.env.PATH))
  .find(Boolean);

export const launchBrowser = () =>
  chromium.launch({ executablePath, args: ['--disable-gpu', '--no-proxy-server'] });

/** Controls are worked by keyboard throughout. */
export async function openPage(browser: Browser | BrowserContext, url: string, key?: string) {
  const page = await browser.newPage();
  onTestFinished(() => page.close());
  page.setDefaultTimeout(Number(process.env.TEST_PAGE_SECONDS ?? 240) * 1000);
  const seen = { urls: [], errors: [] };
  page.on('request', (request) => seen.urls.push(request.url()));
  page.on('pageerror', (error) => seen.errors.push(error.message));
  page.on('dialog', (dialog) => dialog.accept());
  await page.goto(url);
  const press = (role, name) => page.getByRole(role, { name, exact: true }).press('Enter');
  const card = (name) => page.getByRole('region', { name, exact: true });
  const field = (label) => page.getByLabel(label, { exact: true }).and(page.locator('input, textarea'));
  async function send(label, text) {
    await field(label).fill(text);
    await page.keyboard.press('Control+Enter');
  }

  /** axe finds nothing in either theme, and nothing is wider than a phone. */
  async function expectUsable() {
    await page.evaluate(axe.source);
    for (const [colorScheme, width] of [
      ['dark', 375],
      ['light', 1280],
    ] as const) {
      await Promise.all([page.emulateMedia({ colorScheme }), page.setViewportSize({ width, height: 800 })]);
      const { violations } = await page.evaluate<axe.AxeResults>('axe.run({ exclude: "iframe" })');
      expect(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`)).toEqual([]);
      expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(width);
    }
  }
  if (key) await send('Access key', key);
  return {
    page,
    seen,
    press,
    card,
    field,
    send,
    expectUsable,
    idShown: () => /(job|conv)_\w+/.exec(page.url())?.[0],
  };
}
