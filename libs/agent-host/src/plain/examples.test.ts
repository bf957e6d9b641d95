import { expect, test } from 'vitest';
import { isUsersOwn } from './examples.ts';

const state = (idea) => ({ brief: { idea, attachments: [] }, steering: [] });

test.for([
  ['python3 t.py 100 prints 212.0', 'python3 t.py 100', '212.0', true],
  ['`echo "a B" | python3 t.py` prints\n`b 2`. More.', "echo 'a B' | python3 t.py", 'b 2', true],
  ['python3 t.py 100 prints 212.0', 'python3 t.py 10', '212.0', false],
  ['python3 t.py 100 prints 212.0', 'python3 t.py 100', '212', false],
  ['python3 t.py 100 prints 212.0', 'python3 t.py', '212.0', false],
  ['t.py 0 prints 32.0, and t.py 100 prints 212.0', 't.py 0', '212.0', false],
])("in %j, that %s prints %s is the user's own example: %s", ([idea, command, prints, expected]) => {
  expect(isUsersOwn({ command, prints, fails: false }, state(idea))).toBe(expected);
});
