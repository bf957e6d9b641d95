import { expect, test } from 'vitest';
import { protectedBy, protectionWarnings } from './protected-files.ts';

test.each([
  [['tests'], ['tests/a.js', 'web/tests/a/b.js'], ['tests.js']],
  [['tests/'], ['tests/a.js', 'web/tests/a.js'], ['web/tests']],
  [
    ['/tests', './docs/'],
    ['tests/a.js', 'docs/a.md'],
    ['web/tests/a.js', 'web/docs/a.md'],
  ],
  [['src/*.js'], ['src/a.js'], ['src/deep/a.js', 'web/src/a.js']],
  [['*.test.js', '!new.test.js'], ['a/old.test.js'], ['a/new.test.js']],
  [
    ['app/[id]/page.tsx', 'app/(shop)/[...slug]'],
    ['app/[id]/page.tsx', 'app/(shop)/[...slug]/a.tsx'],
    ['app/page.tsx'],
  ],
  [['.'], ['a', 'src/.b'], []],
])('--protect %j reads as .gitignore does, and a path means itself', (patterns, covered, free) => {
  expect([...covered, ...free].filter(protectedBy(patterns))).toEqual(covered);
});

test('a pattern that protects nothing is reported', () => {
  expect(protectionWarnings(['tests/', '*.{js,ts}', '!a.js'], ['tests/a.js'])).toEqual([
    expect.stringContaining('*.{js,ts}'),
  ]);
});
