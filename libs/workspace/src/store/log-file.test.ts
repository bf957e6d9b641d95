import { temporaryFolder } from '@crewline/testing';
import fc from 'fast-check';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { readLogFile } from './log-file.ts';

const folder = temporaryFolder();
const path = join(folder, 'messages.jsonl');
afterAll(() => rmSync(folder, { recursive: true }));

const line = (size, index) =>
  `${JSON.stringify({ id: `${index + 1}-0`, content: 'é\n{"id":"9-9"'.repeat(size) })}\n`;
async function idsAfter(after) {
  const ids = [];
  for await (const { id } of readLogFile(path, `${after}-0`)) ids.push(parseInt(id));
  return ids;
}

test('reading from any id gives exactly the later messages, however long they are', async () => {
  const sizes = fc.array(fc.constantFrom(0, 5, 300, 9_000), { maxLength: 60, size: 'max' });
  await fc.assert(
    fc.asyncProperty(sizes, fc.nat(61), async (lengths, after) => {
      writeFileSync(path, lengths.map(line).join(''));
      expect(await idsAfter(after)).toEqual(lengths.map((_, index) => index + 1).slice(after));
    }),
    { seed: 7, numRuns: 40 },
  );
});

test('a late page does not read the beginning', async () => {
  writeFileSync(path, `not JSON\n${Array.from({ length: 5_000 }, (_, index) => line(5, index)).join('')}`);
  expect(await idsAfter(4_998)).toEqual([4_999, 5_000]);
});
