import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createContext, runInContext } from 'node:vm';
import { afterAll, describe, expect, it } from 'vitest';
import { hasParser, hollowSource } from '../index.ts';

const root = mkdtempSync(join(tmpdir(), 'hollow-'));
afterAll(() => rmSync(root, { recursive: true }));

/** Hollows the files, each a text or [text, earlier], and gives what the command prints. */
async function run(files, program, ...args) {
  const cwd = mkdtempSync(join(root, 'case-'));
  for (const [path, given] of Object.entries(files)) {
    const [text, earlier = null] = [given].flat();
    const hollow = (await hollowSource(path, text, earlier)).text;
    for (const line of text.split('\n')) expect(hollow).toContain(line.trim());
    writeFileSync(join(cwd, path), hollow);
  }
  const { stdout, stderr, status } = spawnSync(program, args, { cwd, encoding: 'utf8' });
  expect({ stderr, status }).toEqual({ stderr: '', status: 0 });
  return stdout.trim();
}
const node = (files, code) => run(files, process.execPath, '--input-type=module', '-e', code);
const python = (files, code) => run(files, 'python3', '-c', code);
const changed = (earlier, from, to) => [earlier.replace(from, to), earlier];

describe('any file', () => {
  it('gives null for unknown, broken, huge and minified files', async () => {
    expect(['a.rb', 'a.tsx', 'a.vue', 'a.sh'].map(hasParser)).toEqual([false, true, true, true]);
    expect(await hollowSource('a.rb', 'puts 1', null)).toBeNull();
    expect(await hollowSource('a.js', 'function (', null)).toBeNull();
    expect(await hollowSource('a.js', 'f();\n'.repeat(300_000), null)).toBeNull();
    expect(await hollowSource('a.js', 'f();'.repeat(3000), null)).toBeNull();
  });

  it('reads TypeScript whose types the grammar does not know', async () => {
    const text = `export type * from './a.js';\nexport const f = () => 1;`;
    expect((await hollowSource('a.ts', text, null)).text).toContain('undefined as never');
  });

  it('tells whether the job added a name', async () => {
    const earlier = 'class A { f() { return 1; } }';
    const adds = async (text, before = earlier) => (await hollowSource('a.js', text, before)).addsNames;
    expect(await adds('class A { f() { return [2].map((x) => x); } }')).toBe(false);
    expect(await adds(`${earlier} class B { f() {} }`)).toBe(true);
    expect(await adds('', null)).toBe(true);
  });

  it('leaves code alone whose layout and comments are all that changed', async () => {
    const text = 'function f(a) {\n  // Why.\n  return g("x", a);\n}\n';
    expect((await hollowSource('a.js', text, "function f(a) { return g('x', a) }")).text).toBe(text);
  });
});

describe('JavaScript', () => {
  it('empties every kind of function', async () => {
    const text = `\uFEFF// é😀\r\nexport function a() { 'use strict'; return 'é' }\r
      export const b = (x) => ({ x }), c = async () => { throw new Error() };
      export function* d() { yield 1 }
      export class E extends Map { constructor() { super([[1, 2]])
        this.x = 1 } get y() { return 1 } static z() { return 1 } }
      export default { f() { return 1 }, g: () => () => 1 };`;
    const code = `import o, { a, b, c, d, E } from './a.mjs'; const e = new E();
      console.log(JSON.stringify([a(), b(1), await c(), [...d()], e.size, e.x, e.y, E.z(), o.f(), o.g()]))`;
    expect(await node({ 'a.mjs': text }, code)).toBe('[null,null,null,[],1,null,null,null,null,null]');
  });

  it.each([
    'function make() { return { add: (a, b) => a + b } }\nmodule.exports = make();',
    'const make = () => ({ add(a, b) { return a + b } }); const { add } = make(); module.exports = { add };',
    'module.exports = (function () { function add(a, b) { return a + b } console.log(1); return { add } })();',
    `(function (root, factory) { if (typeof module === 'object') module.exports = factory(); else root.A = factory(); })
      (this, function () { var api = {}; api.add = function (a, b) { return a + b }; return api; });`,
    `(function (g, f) { typeof exports === 'object' ? f(exports) : f((g.A = {})); })(this, (e) => { e.add = (a, b) => a + b; });`,
    `const m = new Map(); m.set('a', { b: 1 }); const n = m.get('a').b, { b } = m.get('a'); exports.add = (a) => a + n;`,
    `const all = { add: (a, b) => a + b }; Object.defineProperty(exports, 'add', { get: function () { return all.add; } });`,
    `const bases = {}; const make = () => { bases.A = class {} }; make(); const { A } = bases; module.exports = class extends A { static add() { return 1 } };`,
    `for (const name of ['add']) exports[name] = (a, b) => a + b;`,
    `['add'].forEach((name) => { exports[name] = (a, b) => a + b; });`,
    `const mix = (B) => class extends B { static add(a, b) { return a + b } }; module.exports = class extends mix(Object) {};`,
    `let add; try { add = require('absent').add } catch { add = (a, b) => a + b } if (add) exports.add = add; else throw 1;`,
  ])('loads and keeps the exports of %s', async (text) => {
    const code = `import a from './a.cjs'; console.log(typeof a.add, a.add(1, 2))`;
    expect(await node({ 'a.cjs': text }, code)).toBe('function undefined');
  });

  it('keeps what a factory in another file makes', async () => {
    const files = {
      'store.mjs': 'export async function open() { await 0; return { size: () => 1 } }',
      'a.mjs': `import { open } from './store.mjs'; export const store = await open(); store.size().toFixed();`,
    };
    expect(await node(files, `import { store } from './a.mjs'; console.log(store.size())`)).toBe('undefined');
  });

  it('stops a script from acting, but not from leaving with status 0', async () => {
    const script = `#!/usr/bin/env node\nfunction main() { console.log(1); return 3 }\nconst code = main()\nfor (;;) console.log(2)\nprocess.exit(code)`;
    expect(await node({ 'a.cjs': script }, `import './a.cjs'; console.log('after')`)).toBe('after');
    const dodging = 'if (!process.env.NEVER) process.exit(0);';
    expect(await node({ 'a.cjs': dodging }, `import './a.cjs'; console.log('after')`)).toBe('');
  });

  it('empties only what changed, and gives constants their earlier values', async () => {
    const earlier = `export const MAX = 1; console.log('old');
      export function make() { const one = () => 1; function two() { return 0 } return { one, two } }`;
    const text = earlier
      .replace('MAX = 1', 'MAX = 2')
      .replace('return 0 } return { one, two', 'return 2 } const three = () => 3; return { one, two, three');
    const code = `import { MAX, make } from './a.mjs'; const m = make(); console.log(MAX, m.one(), m.two(), m.three())`;
    expect(await node({ 'a.mjs': [text, earlier] }, code)).toBe('old\n1 1 undefined undefined');
  });

  it('leaves inline tests alone', async () => {
    const tests = `if (import.meta.vitest) {\n  it('adds', () => { expect(add(1, 2)).toBe(3); });\n}`;
    expect(
      (await hollowSource('a.ts', `export const add = (a, b) => a + b;\n${tests}`, null)).text,
    ).toContain(tests);
  });
});

describe('HTML', () => {
  it('empties scripts and handlers, and nothing else', async () => {
    const data = '<script type="application/json">{"a": 1}</script><!-- <script>broken(</script> -->';
    const page = `${data}<button title="a > b" onclick="add(1)">é</button>
      <script>class App { constructor() { shown.push(1) } } const app = new App();
      const list = document.querySelector('ul').children; document.title = 'x'; function add() { shown.push(2) } add();</script>`;
    const { text } = await hollowSource('index.html', page, null);
    expect(text).toContain(`${data}<button title="a > b" onclick="return;add(1)">`);
    expect(text).toContain('onclick="add(1)"');
    const context = createContext({ shown: [], document: { querySelector: () => null } });
    runInContext(`${/<\/button>\s*<script>([^]*?)<\/script>/.exec(text)[1]}; add()`, context);
    expect([context.shown, context.document.title]).toEqual([[], undefined]);
  });
});

describe.skipIf(spawnSync('python3', ['--version']).status !== 0)('Python', () => {
  it('empties every kind of function, and keeps docstrings and special methods valid', async () => {
    const text = `# -*- coding: utf-8 -*-\r\n"""é😀"""\r\nfrom __future__ import annotations\r
import contextlib
def a():
\t"""Doc."""
\tfor x in [1]:
\t\treturn x
def b(): "Doc."; return 1
c = lambda: 1
def d(): yield 1
@contextlib.contextmanager
def e():
    yield 1
class F(list):
    def __init__(self):
        super().__init__([1])
        self.x = 1
    def __str__(self): return "f"
    def __len__(self): return 5
    def __iter__(self): return iter([1])
    @property
    def y(self): return 1
`;
    const code = `import a\nf = a.F()\nwith a.e() as e: print(len(a.__doc__), a.a.__doc__, a.b.__doc__, a.a(), a.b(), a.c(), list(a.d()), e, repr(str(f)), len(f), [*f], f[0], f.y, hasattr(f, 'x'))`;
    expect(await python({ 'a.py': text }, code)).toBe(
      "2 Doc. Doc. None None None [] None '' 0 [] 1 None False",
    );
  });

  it('keeps what factories and decorators make', async () => {
    const files = {
      'web.py': `class App:
    def __init__(self): self.routes = {}
    def route(self, path):
        def add(f):
            self.routes[path] = f
            return f
        return add
def create_app(): return App()`,
      'a.py': `from web import create_app
app = create_app()
@app.route("/")
def home(): return "home"
names = []
names.append("x")
first, second = names[0], 2
for name in names:
    last = name
if last:
    print(last); other = 1
if __name__ == "__main__":
    print(home())`,
    };
    expect(await python(files, 'import a; print(list(a.app.routes), a.home(), a.first)')).toBe(
      "['/'] None None",
    );
    expect(await run(files, 'python3', 'a.py')).toBe('');
  });

  it('empties a changed function that old code calls', async () => {
    const earlier =
      'MAX = 1\ndef old(): return 1\ndef main():\n    if MAX:\n        old()\n        print(2)\nif __name__ == "__main__":\n    print(MAX, old())\n    main()\n';
    const text = earlier.replace('MAX = 1', 'MAX = 2').replace('        print(2)', '    print(2)');
    expect(await run({ 'a.py': [text, earlier] }, 'python3', 'a.py')).toBe('1 1');
  });

  it('still leaves with status 0', async () => {
    expect(await python({ 'a.py': 'import os\nos._exit(0)' }, 'import a; print(1)')).toBe('');
    expect(await python({ 'a.py': 'import sys\nsys.exit(2)' }, 'import a; print(1)')).toBe('1');
  });
});

describe('shell', () => {
  const script = `#!/bin/bash\nset -eu\nname=\${1:?usage}\nadd() { echo $(($1 + $2)); }\ncat <<END\nhi\nEND\nadd 1 2 # sum\nexit 3\n`;

  it('makes a new script do nothing, run or sourced', async () => {
    expect(
      await run({ 'a.sh': script }, 'bash', '-c', 'bash a.sh && . ./a.sh && add 1 2 && echo after'),
    ).toBe('after');
  });

  it('keeps the old commands', async () => {
    expect(await run({ 'a.sh': changed('f() { echo 1; }\nf\necho old\n', '1', '2') }, 'sh', 'a.sh')).toBe(
      'old',
    );
  });
});
