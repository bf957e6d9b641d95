import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, it, onTestFinished } from 'vitest';
import { OutputCapture } from './capture.ts';

async function capture(output, chunkBytes = 65_536) {
  const folder = mkdtempSync(join(tmpdir(), 'output-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const bytes = Buffer.from(output);
  const captured = new OutputCapture();
  for (let at = 0; at < bytes.length; at += chunkBytes) captured.add(bytes.subarray(at, at + chunkBytes));
  const summary = await captured.summary(folder);
  const [name] = readdirSync(folder);
  return { summary, name, kept: name && readFileSync(join(folder, name), 'utf8') };
}

const numbered = (lines) => Array.from({ length: lines }, (_, n) => `line ${n + 1}\n`).join('');

it('shows short output whole, even if a character or an escape is split between chunks', async () => {
  const output = '\x1b[31mé日本\x1b[0m\x1b]0;title\x07\r\n10%\r55%\r100%\n\x07\0done';
  expect(await capture(output, 1)).toEqual({
    summary: 'é日本\n100%\ndone',
    name: undefined,
    kept: undefined,
  });
});

it('keeps the head and tail of long output, and names the line at which to read on', async () => {
  const { summary, name, kept } = await capture(numbered(5000));
  const [, head, lastShown, amount, path, offset, tail] =
    /^(.*line (\d+))\n\[([\d,]+) characters left out\. Read on with read_file\("(.*)", offset=(\d+)\)\]\n(line .*)$/s.exec(
      summary,
    );
  expect(kept).toBe(numbered(5000));
  expect(path).toBe(`.crewline-output/${name}`);
  expect(Number(offset)).toBe(Number(lastShown) + 1);
  expect(head.length + Number(amount.replace(',', '')) + tail.length).toBe(kept.length);
  expect(tail).toMatch(/line 5000\n$/);
});

it('keeps an error from the middle of long output', async () => {
  const { summary } = await capture(`${numbered(2000)}KeyError: 'price'\n${numbered(2000)}`);
  expect(summary).toContain("\nKeyError: 'price'\n");
});

it('keeps the first 3 MB and the last 1 MB of more than that', async () => {
  const output = numbered(600_000);
  const lost = (output.length - 4 * 1024 ** 2).toLocaleString('en-US');
  const expected = `${output.slice(0, 3 * 1024 ** 2)}\n[${lost} bytes were not kept]\n${output.slice(-(1024 ** 2))}`;
  expect((await capture(output, 50_001)).kept === expected).toBe(true);
});

it('always yields well-formed, printable text of at most 6,000 characters', async () => {
  const pieces = fc.array(
    fc.constantFrom('😀'.repeat(500), 'a', '\n', '\r', '\x1b', '[', ']', '\x9b', '\b'),
    { size: 'large' },
  );
  const property = fc.asyncProperty(pieces, async (parts) => {
    const { summary } = await capture(parts.join(''));
    expect(summary.length).toBeLessThanOrEqual(6000);
    expect(summary.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\p{Cs}]/u);
  });
  await fc.assert(property, { seed: 1, numRuns: 100 });
});
