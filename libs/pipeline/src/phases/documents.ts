// Whether a phase's result is what its role calls for.
import { oneLine } from '@crewline/contracts';
import { parseRequirements } from '../gate/requirements.ts';
import { roleOf } from '../job/lookups.ts';
import type { BuildState } from '../job/state.ts';
import type { Run } from '../runs/run-state.ts';

const PRD_RETURNS = 2;

const HEADING = /^\s*(#+\s|\*\*[^*]+\*\*:?\s*$)/;
const CLEAR = /^[\s#*_>-]*(no (findings|issues|problems)( (were )?found)?|none)[.!*_ ]*$/i;
const CANNOT_BE_BUILT = /^\W*((this|the) (idea|request) |it )?(cannot|can['’]t) be (built|done)\b/i;

/** Why a PRD goes back to its writer. After two tries the job goes on, and cannot be verified. */
export function objectionToPrd(state: BuildState, run: Run, result: string): string | null {
  const isPrd = run.task === null && roleOf(state, run) === 'lists-requirements';
  if (!isPrd || parseRequirements(result).length > 0 || state.review.returns >= PRD_RETURNS) return null;
  state.review.returns++;
  return 'That is not a PRD: it lists no requirement. Hand over the whole document as the result of task_complete, with each requirement on a line of its own, as in "- FR-1: ...".';
}

/** Some models write the document as their reply, and hand over only a remark on it. */
export function documentIn(state: BuildState, run: Run, result: string, said: string): string {
  const role = run.task === null ? roleOf(state, run) : null;
  const isDocument = (text: string) =>
    role === 'lists-requirements' ? parseRequirements(text).length > 0 : /^#+ \S[^]*^#+ \S/m.test(text);
  const isWriter = role === 'specifies' || role === 'lists-requirements';
  const isRemark = !isDocument(result) && !CANNOT_BE_BUILT.test(result);
  return isWriter && isRemark && isDocument(said) ? said.replace(/\s*<\/think>\s*$/, '') : result;
}

/** Its writer says so, or hands over gaps and no specification. */
export function cannotBeBuilt(specification: string, gaps: string[]): boolean {
  return (
    CANNOT_BE_BUILT.test(specification) || (gaps.length > 0 && !/^\s*(#|[-*] |\d+[.)] )/m.test(specification))
  );
}

export function describeFinding({
  file,
  problem,
  fix,
}: {
  file: string;
  problem: string;
  fix?: string | undefined;
}): string {
  return `${oneLine(file)}: ${oneLine(problem, 1_500)}${fix ? ` Fix: ${oneLine(fix, 1_000)}` : ''}`;
}

/** The findings of a review that reported none with its tool: all that it says besides headings and "No findings." */
export function findingsIn(review: string): string[] {
  const lines = review.split('\n').filter((line) => !/^[\s*_=-]*$/.test(line));
  const said = lines.filter(
    (line, index) => !CLEAR.test(line) && (!HEADING.test(line) || index === lines.length - 1),
  );
  return said
    .join('\n')
    .split(/^\s*\d+[.)]\s+/m)
    .flatMap((item) => oneLine(item, 2_500) || []);
}
