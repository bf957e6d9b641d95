// The script that NODE_OPTIONS loads into every Node process of a suite. It listens to the runner instead of adding
// a reporter, because a reporter's flag replaces or clashes with the project's own. It must run on Node 12.
import { WATCHERS } from './runner-watchers.ts';

/**
 * The first process in which a runner starts takes the script out of the environment. So tests see the environment that
 * they would see without it, and a runner that a test starts, perhaps on a fixture that must fail, reports nothing.
 */
const RECORDING = String.raw`
const fs = require('fs');
const path = require('path');
const root = fs.realpathSync(path.join(__dirname, 'project'));
const report = path.join(__dirname, 'reports', 'node-' + process.pid + '-' + process.hrtime().join('-') + '.jsonl');
const startFolder = process.cwd();
const program = process.argv[1] || '';
const stringify = JSON.stringify;
const undo = [];
let isClaimed = false;

const quietly = (work) => function (...args) {
  try { return work.apply(this, args); } catch (error) { return undefined; }
};

const isOwnFolder = (folder) => path.basename(folder) === path.basename(__dirname);

function claim() {
  if (isClaimed) return false;
  isClaimed = true;
  const others = (process.env.NODE_OPTIONS || '').replace(/--require[ =]("[^"]*crewline-preload\.cjs"|\S*crewline-preload\.cjs) ?/, '').trim();
  if (others) process.env.NODE_OPTIONS = others;
  else delete process.env.NODE_OPTIONS;
  if (process.env.PATH) process.env.PATH = process.env.PATH.split(':').filter((folder) => !isOwnFolder(folder)).join(':');
  for (const restore of undo) restore();
  return true;
}

function replace(owner, name, wrap) {
  const original = owner[name];
  const replacement = (owner[name] = wrap(original));
  return () => { if (owner[name] === replacement) owner[name] = original; };
}

function before(owner, name, listener) {
  return replace(owner, name, (original) => function (...args) {
    quietly(listener).apply(this, args);
    return original.apply(this, args);
  });
}

// Tests may replace the functions of fs, so these are taken before they run.
let descriptor;
const { openSync, writeSync } = fs;
const write = quietly((file, entry) => {
  const absolute = String(file).startsWith('file:') ? require('url').fileURLToPath(file) : path.resolve(startFolder, file || '.');
  const relative = path.relative(root, absolute);
  if (relative.startsWith('../')) return;
  if (descriptor === undefined) descriptor = openSync(report, 'a');
  writeSync(descriptor, stringify({ file: relative || '.', ...entry }).split(root + '/').join('') + '\n');
});
const record = (file, titles, status) => write(file, { titles: titles.filter(Boolean).map(String), status });
`;

const DETECTION = String.raw`
const isProgram = (name) => new RegExp('/node_modules/(\\.bin/' + name + '|' + name + '/((entrypoints|dist)/)?(cli|bin|' + name + ')\\.[cm]?js)$').test(program);

function onLoad(request, loaded) {
  const prototype = typeof loaded === 'function' && loaded.prototype;
  if (request === '@jest/test-result') return watchJest(loaded);
  if (!prototype || seen.has(prototype)) return loaded;
  seen.add(prototype);
  // Before version 8, Mocha's runner does not call the constructor of EventEmitter.
  if (/\/runner$/.test(request) && isMochaRunner(prototype)) {
    undo.push(before(prototype, 'run', function () { if (claim()) watchMocha(this); }));
  }
  if (prototype.loadSpecs && prototype.loadHelpers) {
    before(prototype, 'loadSpecs', function () { if (claim()) watchJasmine(this.env); });
  }
  if (request === './lib/results' && prototype._watch && prototype.createStream) watchTape(prototype);
  return loaded;
}
const seen = new WeakSet();

function onEmitter() {
  if (this.constructor.name === 'TestsStream' && claim()) watchNodeTest(this);
  else if (isMochaRunner(this) && claim()) watchMocha(this);
}

if (isClaimed) {
  // This is one file of node:test.
} else if (isProgram('vitest')) {
  if (claim() && !/^(bench|list|init)$/.test(process.argv[2])) watchVitest();
} else if (isProgram('ava')) {
  if (claim()) watchAva();
} else if (isProgram('uvu')) {
  if (claim()) watchUvu();
} else if (process.env.TAP_CHILD_ID) {
  if (claim()) watchTap();
} else {
  undo.push(before(require('events'), 'init', onEmitter));
  undo.push(replace(require('module'), '_load', (load) => function (request, ...rest) {
    const loaded = load.call(this, request, ...rest);
    return (!isClaimed && quietly(onLoad)(request, loaded)) || loaded;
  }));
}
`;

export const PRELOAD = [
  // A worker thread loads it again, and must leave the reporting to its process.
  "if (!require('worker_threads').isMainThread) return;",
  'try {',
  RECORDING,
  WATCHERS,
  DETECTION,
  '} catch (error) {}',
].join('\n');
