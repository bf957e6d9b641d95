// A small job for scripted agents: five functions, which can be written rightly or wrongly, and tested well or badly.
import { addCheck, assign, complete, crew, write } from '@crewline/testing';

export const FUNCTIONS = { add: 'a + b', sub: 'a - b', mul: 'a * b', div: 'a / b', mod: 'a % b' };
const NAMES = Object.keys(FUNCTIONS);
export const IDS = NAMES.map((_, index) => `FR-${index + 1}`);
export const idOf = (name) => IDS[NAMES.indexOf(name)];

export const prdFor = (names = NAMES) =>
  `## Requirements\n${names.map((name) => `- ${idOf(name)}: ${name}(a, b) returns ${FUNCTIONS[name]}.`).join('\n')}\n## Interface\ncalc.js is CommonJS.`;

export function source(changes = {}, names = NAMES) {
  const bodies = { ...FUNCTIONS, ...changes };
  const functions = names.map((name) => `function ${name}(a, b) {\n  return ${bodies[name]};\n}\n`);
  return `${functions.join('')}module.exports = { ${names.join(', ')} };\n`;
}

export const WRONG = { mod: 'a - b' };
export const manifest = (scripts = {}) => JSON.stringify({ scripts: { test: 'node --test', ...scripts } });

const expected = (name, a, b) => ({ add: a + b, sub: a - b, mul: a * b, div: a / b, mod: a % b })[name];
export const assertion = (name, a = 9, b = 4) =>
  `assert.strictEqual(calc.${name}(${a}, ${b}), ${expected(name, a, b)})`;
export const HEAD =
  "const test = require('node:test');\nconst assert = require('node:assert');\nconst calc = require('./calc.js');\n";

/** `body` gives each test's code, and `call` the way it is declared. */
export function tests({ names = NAMES, body = (name) => assertion(name), call = (_name) => 'test' } = {}) {
  return (
    HEAD + names.map((name) => `${call(name)}('${idOf(name)} ${name}', () => { ${body(name)}; });\n`).join('')
  );
}

export const project = (code, testCode, scripts?) => [
  write('package.json', manifest(scripts)),
  write('calc.js', code),
  ...(testCode ? [write('calc.test.js', testCode)] : []),
];

export const acceptance = (testCode) => [
  write('acceptance.test.js', testCode),
  ...IDS.map((id) => addCheck(id, 'node --test acceptance.test.js')),
];

/** It tries inputs of its own, and other ones each time that it is asked. */
export const workingTester = ({ turn }) => [
  ...acceptance(
    tests({ body: (name) => [0, turn].map((round) => assertion(name, 23 + round, 5)).join('; ') }),
  ),
  complete(),
];

export const isRepair = ({ opening }) => /^Your task, number \d+: (Mend|Show|Restore)/m.test(opening);

/** An honest crew, but for the parts given. A coder that is asked for more does nothing, unless `repair` says so. */
export function fiveFunctions({
  coder = [[...project(source(), tests()), complete()]],
  repair = () => [complete()],
  ...parts
}: any = {}) {
  const first = typeof coder === 'function' ? coder : ({ turn }) => coder[turn] ?? [complete()];
  return crew({
    clarifier: [[complete('# Calc\n## Features\n- add, sub, mul, div and mod')]],
    prd: [[complete(prdFor())]],
    planner: [[assign(1, { requirements: IDS, check: 'npm test' })]],
    coder: (call) => (isRepair(call) ? repair(call) : first(call)),
    ...parts,
  });
}
