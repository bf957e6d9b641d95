// The replies that `crewline demo` plays in place of a model.

export const IDEA = 'Build a calculator app with HTML, CSS, and JavaScript';

const FILES = `- index.html: the display and the keys
- style.css: the layout
- calculator.js: the arithmetic, with no DOM in it
- calculator.test.js: its tests
- package.json: the test script`;

const SPECIFICATION = `# Calculator
## Purpose
A four-function calculator that runs in a browser.
## Features
- Add, subtract, multiply and divide, with decimals
- Chained operations, worked from left to right
- A clear key, and "Error" for a division by zero
## Tech Stack
HTML, CSS and JavaScript, with no dependencies.
## File Structure
${FILES}`;

const PRD = `## Summary
A four-function calculator in plain HTML, CSS and JavaScript.
## Requirements
- FR-1: The keys + − × ÷ and = compute: 7 × 6 = shows 42.
- FR-2: Decimals are exact to 12 digits: 0.1 + 0.2 = shows 0.3.
- FR-3: Operations chain from left to right: 2 + 3 × 4 = shows 20.
- FR-4: Dividing by zero shows Error, and C resets the display to 0.
## Interface
calculator.js is CommonJS. It exports CLEARED, the first state, and press(state, key), which returns the next one.
A state has the text \`display\`. The page has a button for each key, and shows that text in #display.
## File Structure
${FILES}`;

const KEYS = ['7', '8', '9', '÷', '4', '5', '6', '×', '1', '2', '3', '−', '0', '.', 'C', '+', '='];

/** The coder's bug: 0 ÷ 0 is not infinite. Its own tests try only 1 ÷ 0. */
const CARELESS = 'Math.abs(value) === Infinity';

const CODE = {
  'package.json': `{
  "name": "calculator",
  "private": true,
  "scripts": { "test": "node --test" }
}
`,
  'calculator.js': `const OPERATIONS = {
  '+': (a, b) => a + b,
  '−': (a, b) => a - b,
  '×': (a, b) => a * b,
  '÷': (a, b) => a / b,
};
const CLEARED = { display: '0', left: null, operator: null, isTyping: false };

function press(state, key) {
  if (key === 'C') return CLEARED;
  if (state.display === 'Error') return press(CLEARED, key);
  if (/[\\d.]/.test(key)) {
    const typed = state.isTyping ? state.display : '0';
    if (key === '.' && typed.includes('.')) return state;
    return { ...state, display: typed === '0' && key !== '.' ? key : typed + key, isTyping: true };
  }
  let value = Number(state.display);
  if (state.operator && state.isTyping) value = OPERATIONS[state.operator](state.left, value);
  if (${CARELESS}) return { ...CLEARED, display: 'Error' };
  const display = String(Number(value.toPrecision(12)));
  return { display, left: value, operator: key === '=' ? null : key, isTyping: false };
}

if (typeof module !== 'undefined') module.exports = { CLEARED, press };
`,
  'calculator.test.js': `const assert = require('node:assert');
const test = require('node:test');
const { CLEARED, press } = require('./calculator.js');

const cases = { '7×6=': '42', '9−4=': '5', '0.1+0.2=': '0.3', '2+3×4=': '20', '1÷0=': 'Error', '1÷0=C': '0' };
for (const [keys, shown] of Object.entries(cases)) {
  test(keys + ' shows ' + shown, () => assert.equal([...keys].reduce(press, CLEARED).display, shown));
}
`,
  'index.html': `<!doctype html>
<html lang="en">
  <meta charset="utf-8" />
  <meta name="viewport" content="width=device-width, initial-scale=1" />
  <title>Calculator</title>
  <link rel="stylesheet" href="style.css" />
  <main>
    <output id="display">0</output>
${KEYS.map((key) => `    <button>${key}</button>`).join('\n')}
  </main>
  <script src="calculator.js"></script>
  <script>
    let state = CLEARED;
    for (const button of document.querySelectorAll('button')) {
      button.addEventListener('click', () => {
        state = press(state, button.textContent);
        document.getElementById('display').textContent = state.display;
      });
    }
  </script>
</html>
`,
  'style.css': `body { display: grid; place-items: center; min-height: 100vh; margin: 0; background: #eceff4; }
main { display: grid; grid-template-columns: repeat(4, 4rem); gap: 0.5rem; padding: 1rem; border-radius: 1rem; background: #2e3440; }
output { grid-column: 1 / -1; padding: 0.5rem; overflow: hidden; color: white; font: 2rem monospace; text-align: right; }
button { height: 3.5rem; border: 0; border-radius: 0.5rem; background: #d8dee9; font-size: 1.4rem; cursor: pointer; }
button:last-child { grid-column: 1 / -1; background: #88c0d0; }
`,
};

const ACCEPTANCE = [
  ['FR-1', '8×9=', '72'],
  ['FR-1', '3−8=', '-5'],
  ['FR-1', '81÷27=', '3'],
  ['FR-2', '1.1×3=', '3.3'],
  ['FR-2', '.5+1..5=', '2'],
  ['FR-3', '9−1÷4=', '2'],
  ['FR-4', '0÷0=', 'Error'],
  ['FR-4', '5÷0=C', '0'],
];
const OTHER_INPUTS = [
  ['FR-4', '3−3÷0=', 'Error'],
  ['FR-4', '4÷0=7', '7'],
  ['FR-4', '12C3', '3'],
  ['FR-2', '2÷3=', '0.666666666667'],
  ['FR-3', '2+3=×4=', '20'],
  ['FR-3', '6+×2=', '12'],
];

const acceptanceTests = (cases: string[][]): Call => [
  'write_file',
  {
    file_path: 'acceptance.test.js',
    content: `const assert = require('node:assert');
const test = require('node:test');
const { CLEARED, press } = require('./calculator.js');

const cases = [
${cases.map((one) => `  ${JSON.stringify(one)},`).join('\n')}
];
for (const [id, keys, shown] of cases) {
  test(id + ' ' + keys + ' shows ' + shown, () => assert.strictEqual([...keys].reduce(press, CLEARED).display, shown));
}
`,
  },
];

export type Call = [name: string, args: object];
const complete = (result: string): Call => ['task_complete', { result }];

/** Each agent's turns, in order. `repair` is the coder whom the tester's failure comes to. */
export const TURNS: Record<string, Call[][]> = {
  clarifier: [[complete(SPECIFICATION)]],
  prd: [[complete(PRD)]],
  planner: [
    [
      [
        'assign_task_to_coder',
        {
          task_number: 1,
          task_title: 'Build the calculator',
          task_description:
            'Write all five files. Keep the arithmetic in calculator.js, and test each requirement.',
          requirements: ['FR-1', 'FR-2', 'FR-3', 'FR-4'],
          check: 'npm test',
        },
      ],
      complete('One task builds the calculator.'),
    ],
  ],
  coder: [
    [
      ...Object.entries(CODE).map(([path, content]): Call => ['write_file', { file_path: path, content }]),
      complete('Wrote the page, the arithmetic and its tests.'),
    ],
  ],
  tester: [
    [
      acceptanceTests(ACCEPTANCE),
      [
        'add_check',
        {
          requirement: 'FR-1',
          command: "check-page index.html 'click 8' 'click ×' 'click 9' 'click =' 'expect 72 in #display'",
        },
      ],
      complete('Wrote tests for all four requirements, without seeing the code.'),
    ],
    [
      acceptanceTests([...ACCEPTANCE, ...OTHER_INPUTS]),
      complete('Added inputs that the coder has not seen.'),
    ],
  ],
  repair: [
    [
      ['edit_file', { file_path: 'calculator.js', old_text: CARELESS, new_text: '!Number.isFinite(value)' }],
      complete('0 ÷ 0 showed NaN. Now every result that is not finite shows Error.'),
    ],
  ],
};
