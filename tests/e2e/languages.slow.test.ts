// In each language, one requirement has a real test and the other a test that asserts nothing.
import { addCheck, assign, complete, crew, TestStack, write } from '@crewline/testing';
import {
  assertion,
  fiveFunctions,
  project,
  source,
  tests,
  acceptance,
} from '@crewline/testing/five-functions';
import { afterAll, expect, onTestFinished, test } from 'vitest';

const stack = await TestStack.start();
afterAll(() => stack.stop());

const JAVA = 'javac -d "$TMPDIR/out" Calc.java tests/*.java && java -ea -cp "$TMPDIR/out"';
const C = (name) => `cc -o "$TMPDIR/${name}" calc.c tests/${name}.c && "$TMPDIR/${name}"`;

test.concurrent.each([
  [
    'Python',
    {
      'calc.py': 'def add(a, b):\n    return a + b\n\ndef sub(a, b):\n    return a + b\n',
      'test_calc.py':
        'import calc\ndef test_fr_1_adds():\n    assert calc.add(2, 3) == 5\ndef test_fr_2_subtracts():\n    calc.sub(2, 3)\n',
    },
    [],
  ],
  [
    'Go',
    {
      'go.mod': 'module calc\ngo 1.20\n',
      'calc.go':
        'package calc\n\nfunc Add(a, b int) []int { return []int{a + b} }\n\nfunc Sub(a, b int) int { return a + b }\n',
      'calc_test.go':
        'package calc\n\nimport "testing"\n\nfunc TestPanicsOnHollowCode(t *testing.T) { _ = Add(1, 1)[0] }\n\nfunc TestFR1Adds(t *testing.T) {\n\tif Add(2, 3)[0] != 5 {\n\t\tt.Fail()\n\t}\n}\n\nfunc TestFR2Subtracts(t *testing.T) { Sub(2, 3) }\n',
    },
    [],
  ],
  [
    'Rust',
    {
      'Cargo.toml': '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n',
      'src/lib.rs':
        'pub fn add(a: i32, b: i32) -> i32 { a + b }\npub fn sub(a: i32, b: i32) -> i32 { a + b }\n#[test]\nfn fr_1_adds() { assert_eq!(add(2, 3), 5); }\n#[test]\nfn fr_2_subtracts() { sub(2, 3); }\n',
    },
    [],
  ],
  [
    'Java',
    {
      'Calc.java':
        'class Calc {\n  static int add(int a, int b) { return a + b; }\n  static int sub(int a, int b) { return a + b; }\n}\n',
      'tests/Adds.java':
        'class Adds { public static void main(String[] a) { assert Calc.add(2, 3) == 5; } }\n',
      'tests/Subtracts.java': 'class Subtracts { public static void main(String[] a) { Calc.sub(2, 3); } }\n',
    },
    [`${JAVA} Adds`, `${JAVA} Subtracts`],
  ],
  [
    'C',
    {
      'calc.c': 'int add(int a, int b) { return a + b; }\nint sub(int a, int b) { return a + b; }\n',
      'tests/adds.c': 'int add(int, int);\nint main(void) { return add(2, 3) != 5; }\n',
      'tests/subtracts.c': 'int sub(int, int);\nint main(void) { sub(2, 3); return 0; }\n',
    },
    [C('adds'), C('subtracts')],
  ],
  [
    'a script in a page',
    {
      'index.html':
        '<output id="sum">0</output><button id="plus">Plus</button><button>Minus</button><script>plus.onclick = () => sum.textContent++;</script>',
    },
    [
      "check-page index.html 'click Plus' 'changed #sum'",
      "check-page index.html 'click Minus' 'expect 0 in #sum'",
    ],
  ],
])('%s', async (_, files, commands) => {
  const job = await stack.build(
    crew({
      prd: [[complete('- FR-1: It adds.\n- FR-2: It subtracts.')]],
      planner: [[assign(1, { requirements: ['FR-1', 'FR-2'] })]],
      task1: [[...Object.entries(files).map(([path, text]) => write(path, text)), complete()]],
      coder: [],
      tester: [[...commands.map((command, index) => addCheck(`FR-${index + 1}`, command)), complete()]],
    }),
  );
  expect(job.verification.requirements, job.verification.summary).toMatchObject([
    { status: 'checked' },
    { status: 'unchecked', missing: expect.stringContaining('also passes when the code does nothing') },
  ]);
});

test('what no test notices goes to the tester once, without the code, and what still survives is listed', async () => {
  const own = await TestStack.start({ env: { CREWLINE_MUTANT_SECONDS: '300' } });
  onTestFinished(() => own.stop());
  const code = `${source({ div: 'b === 0 ? null : a / b' })}module.exports.spare = function spare() {\n  return 'SECRET';\n};\n`;
  const withZero = tests({ body: (name) => `${assertion(name)}; assert.strictEqual(calc.div(1, 0), null)` });
  const job = await own.build(
    fiveFunctions({
      coder: [[...project(code, tests()), complete()]],
      tester: [
        [...acceptance(tests()), complete()],
        [...acceptance(withZero), complete()],
      ],
    }),
  );
  const [, asked, ...later] = own.model.callsFor(job.idea, 'tester');
  expect([asked.news.includes('SECRET'), later]).toEqual([false, []]);
  expect(asked.news).toMatch(/- spare in calc.js: emptied\n- div in calc.js: /);
  expect(job.verification).toMatchObject({
    status: 'passed',
    unnoticed: [{ file: 'calc.js', function: 'spare', change: 'emptied' }],
  });
});
