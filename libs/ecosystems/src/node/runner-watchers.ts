// The pieces of the preloaded script that each follow one test runner. preload.ts has the functions that they call.

const NODE_TEST = String.raw`
function watchNodeTest(stream) {
  const open = [];
  let hasFailed = false;
  let count = 0;
  stream.on('test:start', ({ name, nesting }) => { open[nesting] = name; });
  const finish = (status) => quietly(({ name, nesting, file = program, skip, todo, details = {} }) => {
    const isSkipped = [skip, todo].some((mark) => mark !== undefined && mark !== false);
    const isOwnFailure = status === 'failed' && details.error.failureType !== 'subtestsFailed';
    if (details.type === 'suite' && !isOwnFailure) return;
    const isFile = nesting === 0 && path.resolve(startFolder, name) === file;
    record(file, isFile ? [] : [...open.slice(0, nesting), name], isSkipped ? 'skipped' : status);
    hasFailed = hasFailed || (status === 'failed' && !isSkipped);
    count += 1;
  });
  stream.on('test:pass', finish('passed')).on('test:fail', finish('failed'));
  return (code) => {
    if (code ? !hasFailed : count === 0) record(program, [], code ? 'failed' : 'passed');
  };
}

// From Node 22 on, "node --test" loads this script only into the process of each file, which may have no test().
if (process.env.NODE_TEST_CONTEXT && claim()) {
  let onExit = (code) => record(program, [], code ? 'failed' : 'passed');
  const restore = before(require('events'), 'init', function () {
    if (this.constructor.name !== 'TestsStream') return;
    restore();
    onExit = watchNodeTest(this);
  });
  process.on('exit', (code) => onExit(code));
}
`;

const JEST = String.raw`
function watchJest(original) {
  let isReporting = false;
  return {
    ...original,
    __esModule: true,
    makeEmptyAggregatedTestResult() {
      isReporting = claim() || isReporting;
      return original.makeEmptyAggregatedTestResult();
    },
    addResult(results, suite) {
      if (isReporting) quietly(recordJestFile)(suite);
      return original.addResult(results, suite);
    },
  };
}

function recordJestFile({ testFilePath, testExecError, testResults, displayName }) {
  const project = displayName && (displayName.name || displayName);
  if (testExecError) record(testFilePath, [project], 'failed');
  for (const { ancestorTitles, title, status } of testResults) {
    record(testFilePath, [project, ...ancestorTitles, title], /^(passed|failed)$/.test(status) ? status : 'skipped');
  }
}
`;

/** Vitest is all ES modules, which a preload cannot reach into, so it does get a reporter. */
const VITEST = String.raw`
function watchVitest() {
  const args = process.argv.slice(2);
  const added = ['--reporter=' + path.join(__dirname, 'vitest.mjs')];
  if (!args.some((arg) => /^--reporter\b/.test(arg))) added.unshift('--reporter=default');
  process.argv.splice(2 + (args.includes('--') ? args.indexOf('--') : args.length), 0, ...added);
  process[Symbol.for('crewline.vitest')] = quietly((files) => {
    for (const file of files) recordVitestTask(file, file, [file.projectName]);
  });
}

function recordVitestTask(file, task, titles) {
  const { state, errors = [] } = task.result || {};
  if (!task.tasks) return record(file.filepath, titles, { pass: 'passed', fail: 'failed' }[state] || 'skipped');
  if (state === 'fail' && errors.length > 0) record(file.filepath, titles, 'failed');
  for (const inner of task.tasks) recordVitestTask(file, inner, [...titles, inner.name]);
}
`;

export const VITEST_REPORTER = `
export default class {
  onInit(vitest) { this.vitest = vitest; }
  onTestRunEnd() { this.onFinished(); }
  onFinished() {
    if (!this.isDone) process[Symbol.for('crewline.vitest')]?.(this.vitest.state.getFiles());
    this.isDone = true;
  }
}
`;

const MOCHA = String.raw`
const isMochaRunner = (runner) => ['runSuite', 'runTests', 'hookUp'].every((name) => typeof runner[name] === 'function');

function watchMocha(runner) {
  const statuses = { pass: 'passed', fail: 'failed', pending: 'skipped' };
  before(runner, 'emit', (event, test) => {
    if (!statuses[event]) return;
    record(test.file || (test.parent || {}).file, test.titlePath ? test.titlePath() : [test.fullTitle()], statuses[event]);
  });
}
`;

const AVA = String.raw`
function watchAva() {
  const statuses = { 'test-passed': 'passed', 'test-failed': 'failed', 'hook-failed': 'failed' };
  const listen = (worker, fileOf) => worker.on('message', quietly(({ ava: { type, title, skip, todo } }) => {
    if (statuses[type]) record(fileOf(), [title], statuses[type]);
    else if (type === 'selected-test' && (skip || todo)) record(fileOf(), [title], 'skipped');
    else if (/^(uncaught-exception|unhandled-rejection|internal-error)$/.test(type)) record(fileOf(), [], 'failed');
  }));
  replace(require('worker_threads'), 'Worker', (Worker) => class extends Worker {
    constructor(script, settings) {
      super(script, settings);
      listen(this, () => settings.workerData.options.file);
    }
  });
  replace(require('child_process'), 'fork', (fork) => (...args) => {
    const child = fork(...args);
    let file;
    before(child, 'send', (message) => { file = file || message.ava.options.file; });
    return listen(child, () => file);
  });
  require('module').syncBuiltinESMExports();
}
`;

const JASMINE = String.raw`
function watchJasmine(env) {
  const recordFailure = ({ fullName, failedExpectations }) => {
    if (failedExpectations.length > 0) record('.', [fullName], 'failed');
  };
  env.addReporter({
    specDone: ({ fullName, status }) => { record('.', [fullName], /^(passed|failed)$/.test(status) ? status : 'skipped'); },
    suiteDone: recordFailure,
    jasmineDone: recordFailure,
  });
}
`;

const TAPE = String.raw`
function watchTape(prototype) {
  const titles = new WeakMap();
  let harness;
  before(prototype, '_watch', function (test) {
    if (claim()) harness = this;
    if (this !== harness) return;
    const own = titles.get(test) || [test.name];
    let status = test._skip ? 'skipped' : 'passed';
    let isOpen = Boolean(test._skip);
    const finish = () => { if (isOpen) record('.', own, status); isOpen = false; };
    test.prependListener('test', (inner) => titles.set(inner, [...own, inner.name]));
    test.on('prerun', () => { isOpen = !test._skip; });
    test.on('result', (result) => {
      if (typeof result === 'string' || result.ok || result.todo || result.skip) return;
      status = 'failed';
      if (!isOpen) record('.', own, status);
    });
    test.on('end', finish);
    finish();
  });
}
`;

/** node-tap runs each file in a process of its own, which prints TAP. */
const TAP = String.raw`
function watchTap() {
  before(process.stdout, 'write', (chunk) => write(program, { tap: String(chunk) }));
}
`;

/** uvu names no test that passes, and shows its suites to nothing but the bind() with which it queues them. */
const UVU = String.raw`
function watchUvu() {
  before(Function.prototype, 'bind', (self, suite, name) => {
    if (!suite || !Array.isArray(suite.bEach)) return;
    const [file] = globalThis.UVU_QUEUE[globalThis.UVU_INDEX || 0];
    for (const test of new Set([...suite.tests, ...suite.only])) {
      replace(test, 'handler', (handler) => async (state) => {
        let status = 'failed';
        try {
          await handler(state);
          status = 'passed';
        } finally {
          record(file, [name, test.name], status);
        }
      });
    }
  });
}
`;

export const WATCHERS = [NODE_TEST, JEST, VITEST, MOCHA, AVA, JASMINE, TAPE, TAP, UVU].join('');
