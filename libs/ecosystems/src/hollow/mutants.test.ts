import { runInNewContext } from 'node:vm';
import { describe, expect, it } from 'vitest';
import { guardTests, mutantsOf, withEarlierInlineTests } from '../index.ts';

const listed = async (path, text, earlier = null) =>
  (await mutantsOf(path, text, earlier)).map(
    (mutant) => `${mutant.line} ${mutant.function}: ${mutant.change}`,
  );

describe('mutants', () => {
  it('lists those of JavaScript in source order, without the irrelevant ones', async () => {
    const text = `const port = 3000, LIMIT = 5; // é😀
      function clamp(x) {
        console.log('x', x + 1);
        if (!x || x < LIMIT) throw new Error('bad ' + x);
        return Math.min(x * x, LIMIT);
      }
      if (require.main === module) setTimeout(clamp, 100);`;
    expect(await listed('a.js', text)).toEqual([
      '1 null: a number raised by 1',
      '2 clamp: emptied',
      '4 clamp: a negation dropped',
      '4 clamp: || made &&',
      '4 clamp: < made <=',
      '4 clamp: a condition reversed',
      '4 clamp: a throw removed',
      '5 clamp: min made max',
      '5 clamp: * made /',
    ]);
  });

  it('lists those of Python and shell', async () => {
    const text =
      'def f(x):\n    if x not in A and x is not None:\n        raise E()\n    return True\nif __name__ == "__main__":\n    pass\n';
    expect(await listed('a.py', text)).toEqual([
      '1 f: emptied',
      '2 f: a condition reversed',
      '2 f: and made or',
      '2 f: a condition reversed',
      '3 f: a throw removed',
      '4 f: True made False',
    ]);
    expect(await listed('a.sh', 'f() {\n  [ "$1" -eq "$2" ] || return 1\n}\n')).toEqual(
      expect.arrayContaining(['1 f: emptied', '2 f: a condition reversed', '2 f: an error return removed']),
    );
  });

  it('changes one thing at a time', async () => {
    const text = 'const a = (x) => x+-x, b = (x) => x; [a(2), b(2)]';
    const results = (await mutantsOf('a.js', text, null)).map(({ apply }) => runInNewContext(apply()).join());
    expect(results).toEqual([',2', '4,2', '0,', '0,2', '0,3']);
  });

  it('keeps to the changed lines', async () => {
    const earlier = 'function a(x) {\n  x *= x;\n  return x;\n}\nfunction b(x) {\n  return x + x;\n}\n';
    const text = earlier.replace('return x;', 'return x - x;');
    expect(await listed('a.js', text, earlier)).toEqual(['1 a: emptied', '3 a: - made +']);
  });

  it('counts the lines of the page', async () => {
    const page = '<p onclick="f()">\n<script>\nfunction f() {}\nfunction g(x) { return !x }\n</script>';
    expect(await listed('a.html', page)).toEqual([
      '1 onclick: emptied',
      '4 g: emptied',
      '4 g: a negation dropped',
    ]);
  });

  it('gives none for a file that it cannot read', async () => {
    expect([await listed('a.rb', 'a + b'), await listed('a.py', 'def (')]).toEqual([[], []]);
  });
});

describe('tests inside Rust source', () => {
  const code = (result) => `fn f() -> i32 { ${result} }\n`;
  const tests = (result) => `#[cfg(test)]\nmod tests { #[test] fn t() { assert!(f() == ${result}); } }`;

  it('does not mutate them', async () => {
    expect(await listed('a.rs', code(1) + tests(1))).toEqual(['1 f: emptied', '1 f: a number raised by 1']);
  });

  it('brings back those that were changed or removed', async () => {
    const restored = (text) => withEarlierInlineTests('a.rs', text, code(1) + tests(1));
    expect(await restored(code(2) + tests(2))).toBe(code(2) + tests(1));
    expect(await restored(code(2))).toBe(`${code(2)}\n${tests(1)}\n`);
    expect(await restored(code(2) + tests(1))).toBeNull();
    expect(await withEarlierInlineTests('a.rs', code(2) + tests(2), code(1))).toBeNull();
  });
});

it('guards only tests that can crash their neighbours', async () => {
  expect(await guardTests('a.test.js', 'test("a", () => {})')).toBeNull();
  expect(await guardTests('a_test.go', 'package a\nfunc helper() {}\n')).toBeNull();
});
