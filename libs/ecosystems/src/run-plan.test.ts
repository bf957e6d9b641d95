import { shapeOf } from '@crewline/testing/sample-project';
import { expect, it } from 'vitest';

const server = "require('http').createServer().listen(3000)";
const app = (scripts) => ({ dependencies: { left: '1' }, scripts });
const OPEN = expect.stringMatching(/open index.html$/);

it.for([
  ['a page', { 'index.html': '', 'app.js': '', 'test_page.py': '' }, [OPEN]],
  [
    'a script that opens a page',
    { 'index.html': '', 'package.json': { scripts: { start: 'open index.html' } } },
    [OPEN],
  ],
  ['a page with a server', { 'index.html': '', 'server.js': server }, ['node server.js']],
  [
    'a program with no manifest',
    { 'sum.js': 'process.argv', 'sum.test.js': 'process.argv' },
    ['node sum.js'],
  ],
  ['a program with a sample page', { 'sample.html': '', 'cli.js': 'process.argv' }, ['node cli.js']],
  ['a module', { 'index.js': 'export const one = 1' }, []],
  ['Flask', { 'app.py': 'app = Flask(__name__)' }, ['python3 -m flask --app app:app run']],
  ['FastAPI', { 'app/main.py': 'api = FastAPI()' }, ['python3 -m uvicorn app.main:api']],
  ['one script of two', { 'a.py': '', 'b.py': 'if __name__ == "__main__": pass' }, ['python3 b.py']],
  ['Django', { 'manage.py': 'django' }, ['python3 manage.py migrate && python3 manage.py runserver']],
  ['Go', { 'go.mod': 'module a', 'tool.go': 'package main' }, ['go run .']],
  ['a Go library', { 'go.mod': 'module a', 'main.go': 'package a' }, []],
  [
    'two servers',
    { 'api/package.json': { scripts: { start: 'node .' } }, 'web/package.json': app({ dev: 'vite' }) },
    [
      '(cd ./web && npm install)',
      "(trap 'kill 0' INT; (cd ./api && npm start) & (cd ./web && npm run dev); wait)",
    ],
  ],
  [
    'a root that starts its parts',
    {
      'package.json': app({ start: 'concurrently npm:dev:*', 'dev:web': 'npm start --prefix web' }),
      'web/package.json': app({ start: 'vite' }),
    },
    ['(cd ./web && npm install)', 'npm install', 'npm start'],
  ],
  [
    'a front end that is only built',
    { 'server.js': server, 'package.json': {}, 'client/package.json': app({ build: 'vite build' }) },
    ['(cd ./client && npm install)', '(cd ./client && npm run build)', 'node server.js'],
  ],
])('prints how to run %s', async ([, files, howToRun]) => {
  expect((await shapeOf(files)).howToRun).toEqual(howToRun);
});

it.for([
  [{ 'a.test.mjs': "import test from 'node:test'" }, ['node --test']],
  [{ 'test/a.test.js': "require('node:test')", 'package.json': {} }, ['node --test']],
  [{ 'a.test.js': "require('node:test')", 'package.json': { scripts: { test: 'tap' } } }, ['npm test']],
  [{ 'a.test.js': "import 'vitest'" }, []],
])('checks %j by %j', async ([files, checks]) => {
  expect((await shapeOf(files)).checks).toEqual(checks);
});
