import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { blurSource } from '../index.ts';

const cwd = mkdtempSync(join(tmpdir(), 'blur-'));
afterAll(() => rmSync(cwd, { recursive: true }));

async function printed(how, [path, source], [caller, code], [program, ...flags]) {
  writeFileSync(join(cwd, path), await blurSource(path, source, null, how, [caller]));
  writeFileSync(join(cwd, caller), code);
  return JSON.parse(execFileSync(program, [...flags, caller], { cwd, encoding: 'utf8' }));
}

const JS = `const twice = (n) => n * 2;
export const seen = [];
export function make() { return { item(n) { seen.push(twice(n)); return{ id: n, tags: ['a'], isNew: true }; } }; }
export async function name() { await 0; return 'shop'; }`;
const JS_TEST = `import { make, name, seen } from './lib.mjs';
console.log(JSON.stringify([make().item(2), await name(), seen]));`;
const PYTHON = `'''Doc.'''
seen = []
twice = lambda n: n * 2
class Store:
    def item(self, n):
        seen.append(twice(n))
        return {"id": n, "tags": ["a"], "isNew": True}
def make(): return Store()
def name():
    return "shop"
`;
const PYTHON_TEST = 'import json, lib\nprint(json.dumps([lib.make().item(2), lib.name(), lib.seen]))';

test.for([
  ['JavaScript', ['lib.mjs', JS], ['lib.test.mjs', JS_TEST], [process.execPath]],
  ['Python', ['lib.py', PYTHON], ['test_lib.py', PYTHON_TEST], ['python3', '-B']],
])('in %s only a test gets other results, and effects stay', async ([language, ...sample], { skip }) => {
  skip(language === 'Python' && spawnSync('python3', ['--version']).status !== 0, 'python3 is not installed');
  const [item, ...rest] = await printed('otherValue', ...sample);
  expect({ isNew: null, ...item }).toEqual({ id: 7919, tags: ['hollow', 'hollow'], isNew: null });
  expect(rest).toEqual(['hollow', [4]]);
  expect(await printed('noValue', ...sample)).toEqual([null, null, [4]]);
});

test('there is nothing to blur in a typed language, or in functions that the job did not touch', async () => {
  expect(await blurSource('a.go', 'package a\nfunc F() int { return 1 }', null, 'otherValue', [])).toBeNull();
  expect(await blurSource('a.js', `${JS}\n// more`, JS, 'otherValue', [])).toBeNull();
});
