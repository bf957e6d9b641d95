import type { CheckResult } from '@crewline/contracts';
import type { BuildChange } from '../job/change.ts';
import { passOnSteering } from '../tester/tester.ts';

export function startVerifying(change: BuildChange): void {
  const { state } = change;
  passOnSteering(state);
  state.stage = { kind: 'verifying' };
  const wait = state.tester && state.tester.stage !== 'resting' ? ', once the tester has finished' : '';
  change.announce(`Running the checks in a clean checkout${wait}, then on hollow code.`, {
    event: 'verifying',
  });
}

export function logCheck(change: BuildChange, result: CheckResult): void {
  const { output, ...metadata } = result;
  const verdict = `${result.status.replace('_', ' ')}: ${result.command}${result.note && ` (${result.note})`}`;
  const content = `Check ${verdict}\n${output}`.trim();
  change.say('tool-executor', 'pipeline', 'result', content, { event: 'check_ran', ...metadata });
}
