/**
 * A Node script that stands in for `go test`. It saves Go's JSON events, and prints what Go would have printed.
 * GOFLAGS could ask for the events too, but a test that runs `go test` itself would inherit it.
 */
export const GO_TEST = String.raw`
const { spawn } = require('child_process');
const fs = require('fs');
const path = require('path');

const args = process.argv.slice(2);
const hasFlag = (names) => args.some((arg) => new RegExp('^--?(test\\.)?(' + names + ')(=|$)').test(arg));
const wantsEvents = hasFlag('json');
const isVerbose = hasFlag('v|bench');
const runsTests = !hasFlag('c|n|h|help|list|fuzz');
// -C must come first. -count turns off the cache of results, and the command's own -count still wins.
const position = args[1] === '-C' ? 3 : /^-C=/.test(args[1]) ? 2 : 1;
if (runsTests) args.splice(position, 0, '-json', '-count=1');

const report = fs.openSync(path.join(__dirname, 'reports', 'go-' + process.pid + '-' + Date.now() + '.jsonl'), 'a');
const print = (text) => process.stdout.write(text);
const held = new Map();

function show({ Action, Package, Test, Output }) {
  if (isVerbose || Action === 'build-output') return print(Output || '');
  if (!held.has(Package)) held.set(Package, { lines: [], quiet: new Set() });
  const { lines, quiet } = held.get(Package);
  if (Output && !/^(=== (RUN|PAUSE|CONT|NAME) |PASS\n)/.test(Output)) lines.push({ Test, Output });
  if (!/^(pass|fail|skip)$/.test(Action)) return;
  if (Test) return Action === 'fail' ? quiet.delete(Test) : quiet.add(Test);
  const shown = Action === 'fail' ? lines.filter((line) => !quiet.has(line.Test)) : lines.slice(-1);
  print(shown.map((line) => line.Output).join(''));
  held.delete(Package);
}

const go = spawn('go', args, { stdio: ['inherit', runsTests ? 'pipe' : 'inherit', 'inherit'] });
go.on('close', (code) => {
  for (const Package of held.keys()) show({ Action: 'fail', Package });
  process.exitCode = code === null ? 1 : code;
});
if (runsTests) require('readline').createInterface({ input: go.stdout }).on('line', (line) => {
  let event;
  try {
    event = line.startsWith('{') && JSON.parse(line);
  } catch (error) {}
  // Before Go 1.24, a package that does not compile gets a plain line and no event.
  const [, broken] = /^FAIL\s+(\S+) \[(build|setup) failed\]/.exec(line) || [];
  const { Action, Package, Test } = event || { Action: 'fail', Package: broken };
  if (Package && /^(run|pass|fail|skip)$/.test(Action)) fs.writeSync(report, JSON.stringify({ Action, Package, Test }) + '\n');
  if (event && !wantsEvents) show(event);
  else print(line + '\n');
});
`;
