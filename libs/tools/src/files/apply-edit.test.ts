import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { applyEdit } from './apply-edit.ts';

const edit = (text, oldText, newText, replaceAll = false) =>
  applyEdit(text, { oldText, newText, replaceAll }).text;

describe('an edit', () => {
  it.each([
    ['takes $ patterns as text', 'a b', 'b', "$& $1 $'", "a $& $1 $'"],
    ['prefers the exact match', "say('a')\nsay(‘a’)", "say('a')", 'x', 'x\nsay(‘a’)'],
    ['keeps CRLF', 'a\r\nb\r\nc', 'a\nb', 'x\ny\nz', 'x\r\ny\r\nz\r\nc'],
    ['keeps mixed endings', 'a\r\nb\nc\r\n', 'b', 'x\ny', 'a\r\nx\ny\nc\r\n'],
    ['keeps one BOM', '\uFEFFa\n', '\uFEFFa', '\uFEFFb', '\uFEFFb\n'],
    ['deletes a line', 'a\r\n  b \r\nc', 'b\n', '', 'a\r\nc'],
    ['ignores trailing space', 'a  \nb  \nc', 'a\nb', 'x\ny', 'x\ny  \nc'],
    [
      "gives new lines the file's indentation",
      'def f():\n    if a:\n        b()\n',
      'if a:\n    b()',
      'if a:\n    if c:\n        b()\nd()',
      'def f():\n    if a:\n        if c:\n            b()\n    d()\n',
    ],
    [
      'indents with tabs where the file does',
      '\tif a {\n\t\tb()\n\t}\n',
      '  if a {\n    b()\n  }',
      '  if a {\n    for {\n      b()\n    }\n  }',
      '\tif a {\n\t\tfor {\n\t\t\tb()\n\t\t}\n\t}\n',
    ],
    [
      'restores indentation that was left out',
      '  if a:\n    b\n',
      'if a:\nb',
      'if a:\nb\nc',
      '  if a:\n    b\n    c\n',
    ],
    ['may start in mid-line', '  x = f(\n    1)\n', 'f(\n1)', 'g(\n2)', '  x = g(\n    2)\n'],
    ['folds punctuation only to find the match', '“a” — “b”', '"b"', '"c"', '“a” — "c"'],
    ['brings in no misquoted typography', "f('a')", 'f(‘a’)', 'f(‘b — c’)', "f('b — c')"],
  ])('%s', (_, text, oldText, newText, expected) => {
    expect(edit(text, oldText, newText)).toBe(expected);
  });

  it.each([
    ['a\nb\na\n', 'a', 'c', /2 places \(line 1, 3\).*replace_all/],
    ['aaa', 'aa', 'b', /2 places/],
    ['max = 1\n', '  x = 1', '  x = 2', /not found/],
    ['a\nconst total = 2;\n', 'const total = 1;', 'const total = 2;', /already there, at line 2/],
    [
      'a\nb\nc\nreturn price * tax;\nd\ne',
      'return prize * tax;',
      'x',
      /\(3-5\) are:\nc\nreturn price \* tax;\nd$/,
    ],
    ['a', '', 'b', /write_file/],
    ['a', 'a', 'a', /the same/],
    ['😀', '\uD83D', 'a', /half a character/],
  ])('in %j of %j is refused, with what to do instead', (text, oldText, newText, message) => {
    expect(() => edit(text, oldText, newText)).toThrow(message);
  });

  it('stops before it builds an oversized file', () => {
    expect(() => edit('a '.repeat(9000), 'a', 'b'.repeat(1_000_000), true)).toThrow(/limit is 10 MB/);
  });
});

describe('for any file', () => {
  const options = { seed: 1, numRuns: 500 };
  const noise = fc.string({ unit: fc.constantFrom(...Array.from('ab \t“”—\'"$\\😀\n'), '\r\n') });
  const space = fc.constantFrom('', ' ', '    ', '\t');

  it('a loose match changes nothing outside it, and takes on the line ending and indentation', () => {
    const line = fc.record({ indent: space, quotedIndent: space, trailing: space });
    const file = fc.record({
      bom: fc.constantFrom('', '\uFEFF'),
      ending: fc.constantFrom('\n', '\r\n'),
      before: noise,
      after: noise,
      lines: fc.array(line, { minLength: 1, maxLength: 5 }),
    });
    fc.assert(
      fc.property(file, ({ bom, ending, before, after, lines }) => {
        const block = lines.map(({ indent, trailing }, n) => `${indent}say(“${n}”)${trailing}`).join(ending);
        const quoted = lines.map(({ quotedIndent }, n) => `${quotedIndent}say("${n}")`).join('\n');
        const [head, tail] = [`${bom}${before}${ending}`, `${ending}${after}`];
        const result = edit(head + block + tail, quoted, `${quoted} + 1`);

        expect(result.startsWith(head) && result.endsWith(tail)).toBe(true);
        const changed = result.slice(head.length, -tail.length).split(ending);
        const expected = lines.map(
          ({ indent }, n) => `${indent}say("${n}")${n === lines.length - 1 ? ' + 1' : ''}`,
        );
        expect(changed.map((text) => text.trimEnd())).toEqual(expected);
      }),
      options,
    );
  });

  it('replace_all is a split and a join', () => {
    const text = (minLength, maxLength) =>
      fc.string({ unit: fc.constantFrom(...Array.from('ab $\n😀')), minLength, maxLength });
    fc.assert(
      fc.property(text(0, 20), text(1, 3), text(0, 20), text(0, 3), (before, oldText, after, newText) => {
        fc.pre(oldText !== newText);
        const file = before + oldText + after;
        expect(edit(file, oldText, newText, true)).toBe(file.split(oldText).join(newText));
      }),
      options,
    );
  });

  it('text that is there twice is never edited without replace_all', () => {
    fc.assert(
      fc.property(noise, noise, noise, (before, text, between) => {
        expect(() => edit(`${before}<${text}>${between}<${text}>`, `<${text}>`, 'new')).toThrow(/places/);
      }),
      options,
    );
  });
});
