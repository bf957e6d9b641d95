import { expect, test } from 'vitest';
import { repeatedInput } from './repeated-input.ts';

test('input repeats only from the beginning of an earlier request to the same model', () => {
  // With its quotes, each message is ten characters.
  const [a, b, c] = ['a', 'b', 'c'].map((letter) => letter.repeat(8));
  const chat = (model, ...messages) => JSON.stringify({ model, messages });
  expect(repeatedInput([chat('m', a), chat('m', a, b), chat('m', a, b), chat('m', a, b, c)])).toEqual({
    all: 60,
    repeated: 30,
  });
  expect(repeatedInput([chat('m', a, b), chat('m', c, b)])).toEqual({ all: 40, repeated: 1 });
  expect(repeatedInput([chat('m', a), chat('other', a, b)])).toEqual({ all: 30, repeated: 0 });
  const responses = (...input) => JSON.stringify({ model: 'm', instructions: 'Build', tools: [c], input });
  expect(repeatedInput([responses(a), responses(a, b)])).toEqual({ all: 60, repeated: 25 });
  const marked = (text) => ({ text, cache_control: { type: 'ephemeral' } });
  const claude = (...messages) => JSON.stringify({ model: 'm', system: a, messages });
  expect(repeatedInput([claude(marked(b)), claude({ text: b }, marked(c))])).toEqual({
    all: 77,
    repeated: 29,
  });
});
