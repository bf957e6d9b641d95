import { oneLine } from '@crewline/contracts';
import type { Replay, ReplayedJob } from './replay.ts';

const SHOWN_LINES = 15;

export function describeReplay(replay: Replay): string {
  const title = `${replay.isAsExpected ? 'right' : 'WRONG'}  ${replay.folder} ${replay.commit}`;
  if ('problem' in replay) return `${title}\n  Not replayed: ${replay.problem}`;
  return [
    `${title}: ${oneLine(replay.subject, 80)}`,
    `  The project's tests ${replay.testsRan ? 'ran' : 'did not run'}.`,
    ...describeJob('Fix', replay.fix),
    `  Planted (${replay.break.kind}): ${replay.break.description}`,
    ...describeJob('Break', replay.break),
  ].join('\n');
}

function describeJob(
  name: string,
  { verdict, reason, isAsExpected, checks, seconds }: ReplayedJob,
): string[] {
  return [
    `  ${name}: ${verdict}${isAsExpected ? '' : ', which is wrong'}, in ${seconds} s. ${oneLine(reason, 600)}`,
    ...checks.flatMap(({ status, command, output }) => [
      `    ${status.replace('_', ' ')}: ${oneLine(command, 300)}`,
      ...(isAsExpected || !output ? [] : output.trimEnd().split('\n').slice(-SHOWN_LINES)).map(
        (line) => `      | ${line}`,
      ),
    ]),
  ];
}

export function describeTotals(replays: Replay[]): string {
  const count = (isCounted: (replay: Replay) => boolean) => replays.filter(isCounted).length;
  const verified = (job: 'fix' | 'break') =>
    count((each) => 'fix' in each && each[job].verdict === 'verified');
  return (
    `Of ${replays.length}: tests ran in ${count(({ testsRan }) => testsRan)}, the fix was verified in ${verified('fix')}, ` +
    `the break was verified in ${verified('break')}, and both verdicts were right in ${count(({ isAsExpected }) => isAsExpected)}.`
  );
}
