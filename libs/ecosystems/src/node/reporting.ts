import * as z from 'zod';
import type { Reporting, SuiteOutput, TestResult } from '../ecosystem.ts';
import { writeFileLines } from '../shell.ts';
import { readTap } from '../tap.ts';
import { numberRepeats, stableName } from '../stable-name.ts';
import { readBunResults } from './bun-results.ts';
import { PRELOAD } from './preload.ts';
import { VITEST_REPORTER } from './runner-watchers.ts';
import { readJsonLines } from '../json-lines.ts';

const withPreload = (folder: string) =>
  `NODE_OPTIONS="--require \\"${folder}/crewline-preload.cjs\\"\${NODE_OPTIONS:+ $NODE_OPTIONS}"`;

/** Many test scripts set NODE_OPTIONS outright, as in `NODE_OPTIONS=--experimental-vm-modules jest`. */
const NODE_LAUNCHER = `#!/bin/sh
case $NODE_OPTIONS in *crewline-preload*) ;; *) export ${withPreload('${0%/*}')} ;; esac
exec "\${0%/*}/real/node" "$@"`;

export const nodeReporting: Reporting = {
  before: [
    // A task runner may drop variables that it does not know, so the script finds both folders beside itself.
    'if [ -d "$CREWLINE_REPORTS" ] && crewline_node=$(mktemp -d); then',
    'ln -s "$CREWLINE_REPORTS" "$crewline_node/reports"; ln -s "$PWD" "$crewline_node/project"',
    writeFileLines('"$crewline_node/crewline-preload.cjs"', PRELOAD),
    writeFileLines('"$crewline_node/vitest.mjs"', VITEST_REPORTER),
    writeFileLines('"$crewline_node/node"', NODE_LAUNCHER),
    'chmod +x "$crewline_node/node"; mkdir "$crewline_node/real"; ln -s "$(command -v node)" "$crewline_node/real/"',
    `export PATH="$crewline_node:$PATH" ${withPreload('$crewline_node')}`,
    // A result that is replayed from a task runner's cache was not executed.
    'export TURBO_FORCE=true NX_SKIP_NX_CACHE=true',
    'fi',
  ].join('\n'),
  read,
};

const entrySchema = z.union([
  z.object({
    file: z.string(),
    titles: z.array(z.string()),
    status: z.enum(['passed', 'failed', 'skipped']),
  }),
  z.object({ file: z.string(), tap: z.string() }),
]);

function read({ output, reports }: SuiteOutput): TestResult[] {
  const own = [...reports].filter(([name]) => /^node-[\w-]+\.jsonl$/.test(name));
  const results = [...own.flatMap(([, report]) => readReport(report)), ...readBunResults(output)];
  // A runner that is not known here may still print TAP.
  const printsTap = reports.size === 0 && /^TAP version \d+$/m.test(output);
  return results.length === 0 && printsTap ? numberRepeats(readTap(output)) : results;
}

/** What one process wrote. */
function readReport(report: string): TestResult[] {
  const results: TestResult[] = [];
  const printed = new Map<string, string>();
  for (const entry of readJsonLines(report, entrySchema)) {
    if ('tap' in entry) printed.set(entry.file, (printed.get(entry.file) ?? '') + entry.tap);
    else results.push({ name: [entry.file, ...entry.titles].join(' > '), status: entry.status });
  }
  for (const [file, tap] of printed) {
    results.push(...readTap(tap).map(({ name, status }) => ({ name: `${file} > ${name}`, status })));
  }
  return numberRepeats(results.map(({ name, status }) => ({ name: stableName(name), status })));
}
