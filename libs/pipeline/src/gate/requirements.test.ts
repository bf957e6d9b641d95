import { expect, test } from 'vitest';
import { parseRequirements } from './requirements.ts';

test.each([
  'FR-1: It adds.',
  '- FR-1 It adds.',
  '* **FR-1**: It adds.',
  '- **FR-1:** It adds.',
  '1. FR-01 – It adds.',
  '### FR1. It adds.',
  '| FR-1 | It adds. |',
  '- [ ] `FR‑1`：It adds.\r',
])('%j is a requirement', (line) => {
  expect(parseRequirements(`## Requirements\n${line}\n## Order\n1. FR-1 first\nSee FR-2 too.`)).toEqual([
    { id: 'FR-1', text: 'It adds.' },
  ]);
});

test('a requirement keeps a sign or an emphasis that opens its text', () => {
  expect(parseRequirements('FR-1: -5 + 2 gives -3\nFR-2: `add` works').map(({ text }) => text)).toEqual([
    '-5 + 2 gives -3',
    '`add` works',
  ]);
});
