import fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import { expect, test } from 'vitest';
import { inertMarkdown, inertText } from './index.ts';

const visible = (text: string) => text.replaceAll('\u2060', '');

test.each([
  ['Ask @owner or @acme/team', /@\w/],
  ['Closes #1, `fixes !2` and acme/app#3', /[#!]\d/],
  ['Fixes gh-1 and GL-2. Resolves issue PROJ-3', /-\d/],
  ['Closes https://example.com/a/b/-/issues/1 or www.example.com', /:\/\/|issues\/\d|www\./],
  ['~bug %v1 &1 $2 [issue:3]', /[~%&$]\w|issue:/],
  ['/close\n/merge', /^\/\w/m],
  ['&commat;owner :octocat:', /&commat|:octocat/],
  ['[skip ci] [CI SKIP] [no ci] [skip actions] [ci-skip] ***NO_CI***', /\[\w|NO_CI/],
  ['Done\n\nskip-checks: true\nCo-authored-by: Owner', /^(skip-checks|Co-authored-by)/m],
])('%j reads the same and triggers nothing', (text, trigger) => {
  expect(text).toMatch(trigger);
  expect(inertText(text)).not.toMatch(trigger);
  expect(inertMarkdown(text)).not.toMatch(trigger);
  expect(visible(inertText(text))).toBe(text);
  expect(inertText(inertText(text))).toBe(inertText(text));
});

test('ordinary text is not changed', () => {
  const text = 'Read UTF-8 in src/a.ts (C# too): 50% faster at 12:30:45, costs 3 @ most!';
  expect([inertText(text), inertMarkdown(text)]).toEqual([text, text]);
});

test('a control character cannot hide a trigger', () => {
  expect(inertText('#\x001 @\x1b[0mowner')).toBe('#\u20601 @\u2060owner');
});

test('any text shows as itself in a paragraph, a list item and a table cell', () => {
  const markdown = new MarkdownIt({ html: true });
  const pieces = [
    ...'\\`*_[]()<>|~$&#!-+=:.@ \n\t1a'.split(''),
    '```',
    '---',
    '<img src=x>',
    '![a](b)',
    '<!--',
    '&amp;',
    '1. ',
  ];
  const texts = fc
    .string({ unit: fc.constantFrom(...pieces), size: 'small' })
    .filter((text) => text.trim() !== '');
  const places = [
    (text: string) => text,
    (text: string) => `- ${text}\n- b`,
    (text: string) => `| h | i |\n| - | - |\n| ${text} | b |`,
  ];
  fc.assert(
    fc.property(texts, fc.constantFrom(...places), (text, place) => {
      const shown = markdown.utils.escapeHtml(text.replace(/\s+/g, ' ').trim());
      expect(visible(markdown.render(place(inertMarkdown(text))))).toBe(
        markdown.render(place('X')).replace('X', () => shown),
      );
    }),
    { seed: 1, numRuns: 2000 },
  );
});
