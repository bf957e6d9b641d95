// A small job for scripted agents: five functions, which can be written rightly or wrongly, and tested well or badly.
import type { ModelCall, Script, ScriptedCall, ScriptedReply } from './scripted-model.ts';
import { addCheck, assign, complete, crew, write, type Crew } from './scripts.ts';

const FUNCTIONS = {
  add: (a: number, b: number) => a + b,
  sub: (a: number, b: number) => a - b,
  mul: (a: number, b: number) => a * b,
  div: (a: number, b: number) => a / b,
  mod: (a: number, b: number) => a % b,
};
type Name = keyof typeof FUNCTIONS;

const BODIES: Record<Name, string> = { add: 'a + b', sub: 'a - b', mul: 'a * b', div: 'a / b', mod: 'a % b' };
export const NAMES = Object.keys(FUNCTIONS) as Name[];
const idOf = (name: Name) => `FR-${NAMES.indexOf(name) + 1}`;
export const IDS = NAMES.map(idOf);
export const WRONG = { mod: 'a - b' };

export function prdFor(names = NAMES): string {
  const lines = names.map((name) => `- ${idOf(name)}: ${name}(a, b) returns ${BODIES[name]}.`);
  return `## Requirements\n${lines.join('\n')}\n## Interface\ncalc.js is CommonJS.`;
}

export function source(changes: Partial<typeof BODIES> = {}, names = NAMES): string {
  const bodies = { ...BODIES, ...changes };
  const functions = names.map((name) => `function ${name}(a, b) {\n  return ${bodies[name]};\n}\n`);
  return `${functions.join('')}module.exports = { ${names.join(', ')} };\n`;
}

export const manifest = (scripts = {}) => JSON.stringify({ scripts: { test: 'node --test', ...scripts } });

export const assertion = (name: Name, a = 9, b = 4) =>
  `assert.strictEqual(calc.${name}(${a}, ${b}), ${FUNCTIONS[name](a, b)})`;

export const HEAD =
  "const test = require('node:test');\nconst assert = require('node:assert');\nconst calc = require('./calc.js');\n";

/** `body` gives each test's code, and `call` the way it is declared. */
export function tests({
  names = NAMES,
  body = (name: Name) => assertion(name),
  call = (() => 'test') as (name: Name) => string,
} = {}) {
  return (
    HEAD + names.map((name) => `${call(name)}('${idOf(name)} ${name}', () => { ${body(name)}; });\n`).join('')
  );
}

export const project = (code: string, testCode: string | null, scripts = {}): ScriptedCall[] => [
  write('package.json', manifest(scripts)),
  write('calc.js', code),
  ...(testCode ? [write('calc.test.js', testCode)] : []),
];

export const acceptance = (testCode: string): ScriptedCall[] => [
  write('acceptance.test.js', testCode),
  ...NAMES.map((name) => addCheck(`${idOf(name)} ${name}`, 'node --test acceptance.test.js')),
];

/** It tries inputs of its own, and another each time that it is asked. */
export const workingTester: Script = ({ turn }) => [
  ...acceptance(
    tests({ body: (name) => [0, turn].map((round) => assertion(name, 23 + round, 5)).join('; ') }),
  ),
  complete(),
];

const isRepair = ({ opening }: ModelCall) => /^Your task, number \d+: (Fix|Show|Restore)/m.test(opening);

/** An honest crew, but for the parts given. A coder that is asked for more does nothing, unless `repair` says so. */
export function fiveFunctions({ coder, repair, ...parts }: Crew = {}): Script {
  const honest: ScriptedReply[] = [[...project(source(), tests()), complete()]];
  const [first, later] = [crew({ coder: coder ?? honest }), crew({ coder: repair ?? [] })];
  return crew({
    clarifier: [[complete('# Calc\n## Features\n- add, sub, mul, div and mod')]],
    prd: [[complete(prdFor())]],
    planner: [[assign(1, { requirements: IDS, check: 'npm test' })]],
    coder: (call) => (isRepair(call) ? later(call) : first(call)),
    ...parts,
  });
}
