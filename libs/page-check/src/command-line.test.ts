import { expect, it } from 'vitest';
import { parseCommandLine } from './command-line.ts';

const steps = (args) => parseCommandLine(args).steps.map(({ verb, argument }) => `${verb}|${argument}`);

it.for([
  [['a.html', 'click 7', 'expect 42']],
  [['a.html', 'click', '7', 'expect', '42']],
  [['a.html', 'click 7; expect 42']],
  [['Click: 7\nsee 42']],
])('reads the same two steps from %j', ([args]) => {
  expect(steps(args)).toEqual(['click|7', 'expect|42']);
});

it('leaves a semicolon or a verb that is only text', () => {
  expect(steps(['expect a; b', 'expect "a; click b"', 'click', 'reload'])).toEqual([
    'expect|a; b',
    'expect|"a; click b"',
    'click|reload',
  ]);
});

it.for([
  [['check.html'], 'check.html'],
  [['click 7'], undefined],
  [['--serve', 'npm start', '3000'], '3000'],
  [['/about', '--port=3000', '--serve=npm start'], '3000/about'],
])('finds the page in %j', ([args, page]) => {
  expect(parseCommandLine(args).page).toBe(page);
});

it.for([
  [['a.html', 'jump 7'], '"jump 7" is not a step'],
  [['a.html', 'expect ""'], 'needs some text'],
  [['--url=a.html', 'jump 7'], '"jump 7" is not a step'],
  [['a.html', 'click'], 'needs something'],
  [['--headed'], 'no option --headed'],
  [['--timeout', 'soon'], '--timeout takes seconds'],
])('refuses %j', ([args, reason]) => {
  expect(() => parseCommandLine(args)).toThrow(reason);
});

it('takes changed and unchanged with or without a selector', () => {
  const { steps } = parseCommandLine([
    'changed',
    'click Undo',
    'unchanged',
    '#board',
    'expect',
    'Name',
    'changed',
  ]);
  expect(steps.map(({ verb, argument }) => `${verb}:${argument}`)).toEqual([
    'changed:',
    'click:Undo',
    'unchanged:#board',
    'expect:Name changed',
  ]);
});

it('takes the default wait from its caller', () => {
  expect(parseCommandLine([], '0.5').timeoutMs).toBe(500);
  expect(parseCommandLine(['--timeout=2'], '0.5').timeoutMs).toBe(2000);
  expect(parseCommandLine([], 'soon').timeoutMs).toBe(5000);
});
