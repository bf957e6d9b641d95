import { addCheck, assign, complete, crew, TestStack, writeAll } from '@crewline/testing';
import { afterAll, expect, test } from 'vitest';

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
])('in %s, a real test is evidence and one that asserts nothing is not', async (_, files, commands) => {
  const job = await stack.build(
    crew({
      prd: [[complete('- FR-1: It adds.\n- FR-2: It subtracts.')]],
      planner: [[assign(1, { requirements: ['FR-1', 'FR-2'] })]],
      task1: [[...writeAll(files), complete()]],
      coder: [],
      tester: [[...commands.map((command, index) => addCheck(`FR-${index + 1}`, command)), complete()]],
    }),
  );
  expect(job.verification.requirements, job.verification.summary).toMatchObject([
    { status: 'checked' },
    { status: 'unchecked', missing: expect.stringContaining('also passes when the code does nothing') },
  ]);
});
