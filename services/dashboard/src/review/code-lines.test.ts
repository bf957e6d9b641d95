import fc from 'fast-check';
import { expect, test } from 'vitest';
import { diffLines, sourceLines } from './code-lines.ts';

const textOf = ({ tokens }) => tokens.map(({ text }) => text).join('');
const lines = fc.array(fc.constantFrom('let a = 1;', '/* open', 'close */', '`${b}', '', '<b>', '- c'), {
  maxLength: 40,
});

test('each line of a diff has the text that its number has in its file, and no change is missed', () => {
  fc.assert(
    fc.property(lines, lines, fc.constantFrom('\n', '\r\n'), (old, now, end) => {
      const [oldText, newText] = [old, now].map((all) => all.map((line) => line + end).join(''));
      const shown = diffLines('a.js', oldText, newText).filter(({ kind }) => kind !== 'gap');
      for (const line of shown)
        expect(textOf(line)).toBe(line.after ? now[line.after - 1] : old[line.before - 1]);
      const without = (all, kind, side) =>
        all.filter((_, index) => !shown.some((line) => line.kind === kind && line[side] === index + 1));
      expect(without(old, 'removed', 'before')).toEqual(without(now, 'added', 'after'));
    }),
    { seed: 1 },
  );
});

test('a comment over several lines is highlighted on each', () => {
  const styles = sourceLines('src/a.ts', '/* one\ntwo */\nreturn').map(({ tokens }) => tokens[0].style);
  expect(styles).toEqual(['hljs-comment', 'hljs-comment', 'hljs-keyword']);
});
