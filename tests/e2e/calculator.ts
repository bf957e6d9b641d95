import { assign, complete, crew, write } from '@crewline/testing';

export const IDEA = 'Build a calculator app with HTML, CSS, and JavaScript';

export const PAGE = `<!doctype html>
<meta charset="utf-8"><title>Calculator</title><link rel="stylesheet" href="style.css">
<output id="display">0</output>
${'0123456789+-*/='.replace(/./g, '<button>$&</button>')}
<script src="calculate.js"></script>
<script>
  let keys = '';
  document.body.onclick = ({ target }) => {
    if (target.tagName !== 'BUTTON') return;
    keys = target.textContent === '=' ? String(calculate(keys)) : keys + target.textContent;
    document.getElementById('display').textContent = keys;
  };
</script>
`;

export const ARITHMETIC = `function calculate(keys) {
  const [, a, operator, b] = /^(-?[\\d.]+)(.)([\\d.]+)$/.exec(keys);
  return { '+': +a + +b, '-': a - b, '*': a * b, '/': a / b }[operator];
}
globalThis.calculate = calculate;
`;

/** Runs the page's own script on a stand-in for the document, so that it needs no browser. */
const PRESS_KEYS = `node -e "
  const display = {}, document = { body: {}, getElementById: () => display };
  eval(/<script>([^<]*)/.exec(fs.readFileSync('index.html', 'utf8'))[1]);
  for (const textContent of '76') document.body.onclick({ target: { tagName: 'BUTTON', textContent } });
  assert.equal(display.textContent, '76')"`;

export const calculatorCrew = crew({
  clarifier: ({ turn }) => [complete(`# Calculator\n## Purpose\nIt calculates (version ${turn + 1}).`)],
  prd: [
    [complete('## Requirements\n- FR-1: 7*6 gives 42.\n- FR-2: A page shows the keys that are pressed.')],
  ],
  planner: [
    [
      assign(1, {
        task_title: 'Write the arithmetic',
        requirements: ['FR-1'],
        check: `node -e "require('./calculate.js'); process.exit(calculate('7*6') === 42 ? 0 : 1)"`,
      }),
      assign(2, { task_title: 'Write the page', requirements: ['FR-2'], check: PRESS_KEYS }),
    ],
  ],
  task1: [[write('calculate.js', ARITHMETIC), complete()]],
  task2: [
    [write('index.html', PAGE), write('style.css', 'button { font-size: 2rem; }\n')],
    'The page is done.',
  ],
});
