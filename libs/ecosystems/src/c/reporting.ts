import type { Reporting, TestResult } from '../ecosystem.ts';
import { readJunit } from '../junit.ts';

const CTEST_LINE =
  /^ *\d+\/\d+ +Test +#\d+: (.+?) \.+ *(?:\*\*\*)?(Passed|Skipped|Not Run \(Disabled\)|[A-Z]).* sec$/gm;
const UNITY_LINE = /^(?:\d+: )?(?:\S*\/)?([\w.-]+\.c(?:pp)?):\d+:(\w+):(PASS|FAIL|IGNORE)\b/gm;
const AUTOMAKE_LINE = /^(PASS|FAIL|XFAIL|XPASS|SKIP|ERROR): ([\w./-]+)$/gm;

function statusOf(word = ''): TestResult['status'] {
  if (/^pass/i.test(word)) return 'passed';
  return /^(skip|ignore|xfail|not run \(disabled)/i.test(word) ? 'skipped' : 'failed';
}

/** ctest prints only what failing programs say, so the cases inside each come from its log and from GoogleTest's files. */
export const reporting: Reporting = {
  before: `mkdir -p "$CREWLINE_REPORTS/gtest"; : >"$CREWLINE_REPORTS/gtest/started"
export GTEST_OUTPUT="xml:$CREWLINE_REPORTS/gtest/"`,
  after: `for crewline_file in "$CREWLINE_REPORTS"/gtest/*.xml; do
  if [ -f "$crewline_file" ]; then mv "$crewline_file" "$CREWLINE_REPORTS/gtest-\${crewline_file##*/}.report"; fi
done
for crewline_file in Testing/Temporary/LastTest.log */Testing/Temporary/LastTest.log \\
  */*/Testing/Temporary/LastTest.log */*/*/Testing/Temporary/LastTest.log; do
  if [ "$crewline_file" -nt "$CREWLINE_REPORTS/gtest/started" ]; then
    cat "$crewline_file" >>"$CREWLINE_REPORTS/ctest.log"
  fi
done`,
  read({ output, reports }) {
    const programs = [...output.matchAll(CTEST_LINE)];
    const log = reports.get('ctest.log');
    // Cases that are seen only while their program fails would seem to vanish once it is fixed.
    const printed = programs.length > 0 ? (log ?? '') : output;
    const isAutomake = /^Testsuite summary for /m.test(output);
    return [
      ...programs.map(([, name, word]) => ({ name: `ctest ${name}`, status: statusOf(word) })),
      ...[...printed.matchAll(UNITY_LINE)].map(([, file, name, word]) => ({
        name: `${file}::${name}`,
        status: statusOf(word),
      })),
      ...(isAutomake ? [...output.matchAll(AUTOMAKE_LINE)] : []).map(([, word, name = '']) => ({
        name,
        status: statusOf(word),
      })),
      ...[...reports]
        .flatMap(([file, xml]) => (file.startsWith('gtest-') ? readJunit(xml) : []))
        .map(({ className, name, status }) => ({ name: `${className}.${name}`, status })),
    ];
  },
};
