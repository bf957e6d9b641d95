// How long the dashboard takes for a frame while a long diff, or a long log, is scrolled.
import { findExecutable } from '@crewline/programs';
import { keys } from '@crewline/runtime';
import { complete, crew, write } from '@crewline/testing';
import { chromium, type Page } from 'playwright-core';
import { BenchStack } from './bench-stack.ts';
import { figure, type Figure } from './figure.ts';
import { percentile, range } from './meters.ts';

const [LINES, MESSAGES] = [5_000, 50_000];

/** 300 frames of 100 pixels each, which is a fast turn of the wheel. */
async function frameMs(page: Page, scroller: string, pixels: number): Promise<number> {
  const times = await page.evaluate<number[]>(`(async () => {
    const times = [];
    for (let last = await new Promise(requestAnimationFrame); times.length < 300; ) {
      document.querySelector(${JSON.stringify(scroller)}).scrollTop += ${pixels};
      const now = await new Promise(requestAnimationFrame);
      times.push(now - last);
      last = now;
    }
    return times;
  })()`);
  return percentile(times, 0.95);
}

export async function benchScrolling(): Promise<Figure[]> {
  await using bench = await BenchStack.start();
  const { stack, redis } = bench;
  const code = range(LINES).map((n) => `export const value${n} = (a, b) => a * ${n} + b; // Line ${n}\n`);
  const changed = await stack.build(
    crew({ coder: [[write('hello.sh', 'echo hello\n'), write('long.js', code.join('')), complete()]] }),
  );
  const talkative = await stack.build(crew(), { approval: 'required' });
  const [model] = await stack.log(talkative);
  const adding = redis.pipeline();
  for (const n of range(MESSAGES)) {
    const id = `${Date.now() + 1}-${n}`;
    adding.xadd(
      keys.log(talkative.id),
      id,
      'message',
      JSON.stringify({ ...model, id, content: `Message ${n}` }),
    );
  }
  await adding.exec();

  await using browser = await chromium.launch({
    executablePath: findExecutable('chromium', process.env.PATH) ?? undefined,
    args: ['--disable-gpu', '--no-proxy-server'],
  });
  const page = await browser.newPage();
  await page.goto(`${stack.url}/#key=${stack.accessKey}&job=${changed.id}`);
  await page.getByRole('link', { name: 'Review', exact: true }).click();
  await page.getByRole('button', { name: /^long\.js/ }).click();
  await page.locator(`[data-number="${LINES}"]`).waitFor({ state: 'attached' });
  const diffMs = await frameMs(page, 'html', 100);
  await page.goto(`${stack.url}/#/jobs/${talkative.id}`);
  await page.getByText(`Message ${MESSAGES - 1}`).waitFor();
  await page.getByRole('listbox').scrollIntoViewIfNeeded();
  const logMs = await frameMs(page, '.messages', -100);
  return [
    figure('A frame while a diff of 5,000 lines scrolls: p95', diffMs, 'ms', { under: 34 }),
    figure('A frame while a log of 50,000 messages scrolls: p95', logMs, 'ms', { under: 34 }),
  ];
}
