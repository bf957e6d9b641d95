import { expect, test } from 'vitest';
import { mutate } from './mutation.ts';

test('a mutation reverses a line that the fix changed, and leaves comments and strings alone', () => {
  const text = 'if (a === b) x();\n// c == d\nlog("e == f", g <= h);\n';
  expect(mutate(text, [2, 3])).toMatchObject({ line: 3, after: 'log("e == f", g > h);', distance: 0 });
});

test('it takes the nearest line when the changed ones offer nothing, but never a test inside the source', () => {
  const text =
    'fn f() -> bool {\n  g();\n  a != b\n}\n#[cfg(test)]\nmod tests {\n  assert!(f() == true);\n}\n';
  expect(mutate(text, [7])).toMatchObject({ line: 3, after: 'a == b' });
  expect(mutate('"""a == b\nis None"""\nprint(x)\n', [3])).toBeNull();
});
