// Whether what a start command did is what its user would call working.
import { EXIT_CODES } from '@crewline/page-check/verdict';
import type { CheckResult } from '@crewline/contracts';
import type { Observation } from './observation.ts';
import { hasCrashed, hasCrashedInside } from './signs.ts';

export interface Finding extends Pick<CheckResult, 'note' | 'output'> {
  status: 'passed' | 'failed' | 'not_checked';
}

/** `unservedPage` is a page of the project that its code means to serve, and that no part has served. */
export function judge({ behaviour, output }: Observation, unservedPage?: string): Finding {
  const passed = (note: string): Finding => ({ status: 'passed', note, output });
  const failed = (note: string): Finding => ({ status: 'failed', note, output });
  switch (behaviour.kind) {
    case 'exited':
      return behaviour.exitCode === 0 ? passed('') : failed(`exit code ${behaviour.exitCode}`);
    case 'reading':
    case 'running':
      if (hasCrashedInside(output) || (behaviour.kind === 'running' && hasCrashed(output)))
        return failed('it crashed, though its command did not end');
      return passed(
        behaviour.kind === 'reading' ? 'it waits for input' : 'it keeps running, and opens no port',
      );
    case 'building':
      return { status: 'not_checked', note: 'it was still building when its time ran out', output };
    case 'accepts':
      return passed('it accepts a connection');
    case 'unanswered':
      return failed('the server listens, but does not answer a request for /');
    case 'answered': {
      const { status, page } = behaviour;
      if (page) {
        const finding = judgePage(page.exitCode, `${output}\n${page.report}`.trim());
        // The answer over HTTP stands where the browser could not judge.
        return finding.status === 'not_checked'
          ? passed(`the server answers; its page was not checked: ${finding.note}`)
          : finding;
      }
      if (status >= 500) return failed(`the server answers ${status} at /`);
      if (status === 404 && unservedPage)
        return failed(`the server answers 404 at /, and does not serve ${unservedPage}. Is a build missing?`);
      return passed(`the server answers ${status} at /`);
    }
  }
}

export function judgePage(exitCode: number | null, report: string): Finding {
  const summary =
    /^check-page: (?:failed|not checked): (.*)/m.exec(report)?.[1] ?? 'the browser gave no result';
  // That line is for checks that stand for a requirement.
  const output = report.replace(/^check-page: proves nothing: .*\n/m, '');
  if (exitCode === 0) return { status: 'passed', note: 'its page loads without errors', output };
  if (exitCode === EXIT_CODES.not_checked) return { status: 'not_checked', note: summary, output };
  return { status: 'failed', note: `its page does not load cleanly: ${summary}`, output };
}
