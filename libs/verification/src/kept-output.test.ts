import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { keptOutput } from './kept-output.ts';

const SUITE = `const { test } = require('node:test'), assert = require('node:assert');
for (let n = 0; n < 60; n++)
  test('rule ' + n, () => {
    if (n === 30) assert.fail('GET /orders answered ' + 'x'.repeat(20000));
    if (n % 4 === 1) assert.strictEqual('got ' + n, 'wanted ' + n, 'input ' + n + '\\nname: Flour');
  });`;

test('each of sixteen failures among sixty tests keeps its message and its values', () => {
  const { stdout } = spawnSync(process.execPath, ['--test-reporter=tap', '-e', SUITE], { encoding: 'utf8' });
  const kept = keptOutput(stdout, 'failed');
  expect(stdout.length).toBeGreaterThan(3 * kept.length);
  for (let n = 1; n < 60; n += 4)
    expect(kept).toMatch(
      new RegExp(
        `rule ${n}\\n.*\\n +input ${n}\\n +name: Flour[^#]{0,150}expected: 'wanted ${n}'\\n.*got ${n}'`,
      ),
    );
  expect(kept).toContain('GET /orders answered x');
});

test('other output that fits is kept whole', () => {
  const output = `ok 1 - looks like a test\n  name: a\n${'x'.repeat(5_000)}`;
  expect(keptOutput(output, 'failed')).toBe(output);
});
