import { mutantsOf } from '@crewline/ecosystems';
import { expect, test } from 'vitest';
import { inOrderOfTrying } from './mutant-order.ts';

test('a few tries reach the limits and refusals of every file, however many functions there are', async () => {
  const plain = Array.from({ length: 80 }, (_, n) => `def f${n}(x):\n    return x * x\n`).join('');
  const files = {
    'a.py': `${plain}def limit(x):\n    return x < LOW or x > HIGH\n`,
    'b.py': 'def refuse(x):\n    if bad(x):\n        raise Refusal()\n    return x\n',
  };
  const mutants = [];
  for (const [path, text] of Object.entries(files))
    for (const mutant of await mutantsOf(path, text, null))
      mutants.push({
        ...mutant,
        file: { path },
        isNamed: mutant.function === 'f9' && mutant.kind === 'function',
      });

  const order = inOrderOfTrying(mutants);
  expect(order.slice(0, 7).map((mutant) => `${mutant.function}: ${mutant.change}`)).toEqual([
    'f9: emptied',
    'limit: < made <=',
    'f0: emptied',
    'refuse: a throw removed',
    'refuse: emptied',
    'limit: > made >=',
    'f1: emptied',
  ]);
  expect([order.length, new Set(order).size]).toEqual([mutants.length, mutants.length]);
});
