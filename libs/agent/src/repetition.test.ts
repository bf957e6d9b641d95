import { expect, test } from 'vitest';
import { progressOf, REPETITION_NUDGE } from './repetition.ts';

/** A letter is a turn that runs that command, `!` the nudge, and `?` a word from the user. */
const historyOf = (turns, result = (_index) => 'same') =>
  `?${turns}`.split('').flatMap((letter, index) =>
    '!?'.includes(letter)
      ? [{ role: 'user', content: letter === '!' ? REPETITION_NUDGE : 'Go on.' }]
      : [
          { role: 'assistant', content: '', calls: [{ id: `${index}`, name: 'run', arguments: { letter } }] },
          { role: 'tool', callId: `${index}`, ok: true, content: result(index) },
        ],
  );

test.each([
  ['aa', 'moving'],
  ['aaa', 'nudge'],
  ['aaa!', 'moving'],
  ['aaa!a', 'moving'],
  ['aaa!aa', 'stuck'],
  ['aaa!bbb', 'nudge'],
  ['aa?aa', 'moving'],
  ['abacada', 'moving'],
  ['ababab', 'nudge'],
  ['ababab!abab', 'stuck'],
])('%s is %s', (turns, verdict) => {
  expect(progressOf(historyOf(turns))).toBe(verdict);
});

test('results that change are progress, unless only their timings do', () => {
  expect(progressOf(historyOf('aaaaa', (index) => `${index} tests failed`))).toBe('moving');
  expect(progressOf(historyOf('aaaaa', (index) => `failed in ${index}.5s`))).toBe('stuck');
});
