// What the tester is told. None of it holds the coders' code.
import { clipOutput, clipText, listNames, type Unnoticed } from '@crewline/contracts';
import { environmentNote } from '../baseline/baseline-text.ts';
import { describeMissing } from '../gate/evidence-text.ts';
import { inheritedIds } from '../gate/requirements.ts';
import type { Shortfall } from '../gate/shortfall.ts';
import { documentOf } from '../job/lookups.ts';
import type { BuildState } from '../job/state.ts';
import { existingCode, protectedFiles, steeringNote } from '../phases/briefings.ts';
import { lines, paragraphs, tagged } from '../phases/prompt-parts.ts';

/** A traceback would quote the code. */
const OUTCOME_LINE =
  /^\s*(E {2,}|not ok|✖|FAIL|--- FAIL|[\w.]*(Error|Exception)\b|error\b|expected|actual|received|left:|right:|check-page:|\S+_test\.go:)|not found|No such file/i;

/** In TAP, a message or a value goes on in the lines that are indented under it. */
const TAP_VALUE = /^( +)(error|expected|actual):/;

function outcomesIn(output: string): string[] {
  let indent: string | undefined;
  return output.split('\n').filter((line) => {
    if (indent !== undefined && line.startsWith(`${indent} `)) return true;
    indent = TAP_VALUE.exec(line)?.[1];
    return OUTCOME_LINE.test(line);
  });
}

export function testerBriefing(state: BuildState): string {
  const [specification, prd] = [documentOf(state, 'specifies'), documentOf(state, 'lists-requirements')];
  const plan = state.tasks.filter(({ assignedBy, isRepair }) => assignedBy && !isRepair);
  const inherited = inheritedIds(state);
  return paragraphs(
    `The user's idea:\n${tagged('idea', state.brief.idea)}`,
    specification && `The approved specification:\n${tagged('specification', specification)}`,
    prd && tagged('prd', prd),
    plan.length > 0 &&
      `What the coders are building:\n${tagged('plan', plan.map(({ description }) => description).join('\n\n'))}`,
    existingCode(state),
    environmentNote(state),
    !!state.tester?.snapshot &&
      `An earlier try of this job left your tests in the folder: ${listNames(state.tester.files, 20)}. ` +
        'Change one only if it is broken or the user corrects it.',
    inherited.length > 0 &&
      `The earlier job built ${inherited.join(', ')}. Test those only if no test in the folder does.`,
    protectedFiles(state),
    ...state.steering.map(steeringNote),
  );
}

export function rulingRequest({ tasks, verification }: BuildState, tests: string[]): string {
  const outcomes = verification.results.flatMap(({ status, output, isRepeat }) =>
    status === 'failed' && !isRepeat ? outcomesIn(output) : [],
  );
  return paragraphs(
    `These still fail after a repair: ${listNames(tests, 20)}`,
    outcomes.length > 0 && tagged('failures', clipOutput(outcomes.join('\n'), 4_000)),
    `The coder says:\n${tagged('dispute', clipText(tasks.at(-1)?.result ?? '', 2_000))}`,
    'Decide from the idea and the documents alone. If a test is broken, or demands what they do not, correct it; ' +
      'add_check replaces a failing command. If it is right, change nothing. Say which, and why, in task_complete.',
  );
}

function describeUnnoticed(unnoticed: Unnoticed[]): string[] {
  const places = new Map<string, Set<string>>();
  for (const { file, function: name, change } of unnoticed) {
    const place = name ? `${name} in ${file}` : file;
    places.set(place, (places.get(place) ?? new Set()).add(change));
  }
  return [...places].slice(0, 20).map(([place, changes]) => `- ${place}: ${[...changes].join('; ')}`);
}

/** `shortfall` is null once the tester has had its one chance at that. */
export function moreTestsRequest(
  { verification }: BuildState,
  shown: string[],
  shortfall: Shortfall | null,
): string {
  const missing = shortfall && describeMissing(shortfall);
  const weakened = shortfall?.weakened.filter(({ isProjects }) => isProjects) ?? [];
  return paragraphs(
    'The code now passes all tests.',
    shown.length > 0 &&
      `A coder saw the inputs of these when they failed, so add cases with other inputs: ${listNames(shown, 20)}\n` +
        'Code with those bugs often has more. Read each requirement again, and add every case that it states and your tests omit.',
    missing && `${missing}\nWrite or correct their tests, and give each a command with add_check.`,
    shortfall &&
      verification.unnoticed.length > 0 &&
      lines(
        'No test noticed these faults, which were planted one at a time. They are only a sample, so add a case for each limit and refusal in the documents that you have not tested:',
        ...describeUnnoticed(verification.unnoticed),
      ),
    weakened.length > 0 &&
      `A coder changed or removed these old tests: ${listNames(
        weakened.map(({ test }) => test),
        20,
      )}\n` + 'If the documents change that behaviour, update the test in your folder. If not, leave it.',
    'Then call task_complete.',
  );
}

/** For the coder whom the tester's tests have failed. */
export function testerFailureNote({ tester, verification, gate }: BuildState): string {
  const isUpheld =
    tester?.request === 'ruling' && verification.testerFailures.some((test) => gate.disputed.includes(test));
  return paragraphs(
    isUpheld &&
      `The tester looked at the failing tests again, and says:\n${tagged('ruling', clipText(tester.result, 2_000))}`,
    'An independent tester wrote the failing tests, and they are not in your folder. Fix the cause for all inputs, since others will be tried, then call task_complete. ' +
      'If a test is broken or contradicts the PRD, change nothing for it and say why in task_complete: the tester then decides.',
  );
}
