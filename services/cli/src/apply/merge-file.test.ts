import fc from 'fast-check';
import { expect, test } from 'vitest';
import { mergeFile } from './merge-file.ts';

/** Each letter is a line, far enough from the next for git to merge them apart. */
const text = (letters) => [...letters].map((letter, at) => `${letter}\n-${at}\n=${at}\n`).join('');
const file = (letters, mode = '100644') =>
  letters === null ? null : { mode, bytes: Buffer.from(text(letters)) };
const merge = (ours, ...versions) =>
  mergeFile(
    file(ours),
    versions.map((one) => file(one)),
  );

test.each([
  ['an untouched file', 'abc', ['abc', 'aXc'], 'aXc'],
  ['other lines of their own', 'Ybc', ['abc', 'abX'], 'YbX'],
  ["the parent's change", 'aXc', ['abc', 'aXc', 'aZc'], 'aZc'],
  ["the parent's change and their own", 'YXc', ['abc', 'aXc', 'aZc'], 'YZc'],
  ["their own, without the parent's", 'Ybc', ['abc', 'aXc', 'aXZ'], 'YXZ'],
  ["the parent's file, which the follow-up deletes", 'abc', [null, 'abc', null], null],
])('with %s, the user gets the change', async (_, ours, versions, result) => {
  expect(await merge(ours, ...versions)).toEqual({ kind: 'take', entry: file(result) });
});

test.each([
  ['aYc', ['abc', 'aXc'], /same lines/],
  ['aYc', ['abc', 'aXc', 'aXZ'], /same lines/],
  ['aYc', ['abc', null], /job deleted it/],
  [null, ['abc', 'aXc'], /not here/],
  ['Y', [null, 'X'], /both added/],
])('%s against %j conflicts', async (ours, versions, why) => {
  expect(await merge(ours, ...versions)).toMatchObject({ kind: 'conflict', why: expect.stringMatching(why) });
});

test('no line that the user wrote is ever lost', async () => {
  const from = (...letters) =>
    fc.array(fc.constantFrom(...letters), { minLength: 3, maxLength: 3 }).map((all) => all.join(''));
  const property = fc.asyncProperty(
    from('a', 'X', 'Y'),
    from('a', 'X'),
    from('a', 'X', 'Z'),
    async (ours, parent, result) => {
      const outcome = await merge(ours, 'aaa', parent, result);
      const after = outcome.kind === 'take' ? outcome.entry : (outcome.marked ?? file(ours));
      expect(after.bytes.toString().match(/Y/g)).toEqual(ours.match(/Y/g));
    },
  );
  await fc.assert(property, { seed: 3, numRuns: 25 });
});

test("the user's line endings, encoding and mode stay, and bytes that are not text are not merged", async () => {
  const windows = (letters) => ({
    mode: '100755',
    bytes: Buffer.from(text(letters).replaceAll('\n', '\r\n'), 'latin1'),
  });
  expect(await mergeFile(windows('ébc'), [file('abc'), file('abX')])).toEqual({
    kind: 'take',
    entry: windows('ébX'),
  });
  expect(await merge('\0Y', '\0a', '\0X')).toMatchObject({ kind: 'conflict', marked: null });
});
