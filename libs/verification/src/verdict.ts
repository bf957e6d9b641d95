// Tells a real pass or failure from a check that says nothing about the code.
import { EXIT_CODES } from '@crewline/page-check/verdict';
import { SERVICE_FAILED } from '@crewline/environment';
import type { CheckResult } from '@crewline/contracts';
import { ecosystems } from '@crewline/ecosystems';
import type { CommandResult } from '@crewline/sandbox';
import { keptOutput } from './kept-output.ts';

export type Verdict = Pick<CheckResult, 'status' | 'note' | 'output'>;

export type Kind = 'user' | 'check' | 'install';

interface Conditions {
  timeoutSeconds: number;
  reachesRegistries: boolean;
}

export const NO_TESTS_NOTE = 'it found no tests to run';

const TOOLCHAINS =
  'npm|npx|pnpm|yarn|bun|deno|python3?|pip3?|uv|poetry|go|cargo|rustc|java|javac|mvn|gradle|kotlinc|' +
  'ruby|bundle|php|composer|dotnet|swift|gcc|g\\+\\+|cc|clang|make|cmake|ghc|elixir|mix|lua|Rscript|dart|flutter|zig|docker';
const NOT_FOUND = new RegExp(`(?:^|[\\s:])(${TOOLCHAINS}): (?:command )?not found`, 'm');

const NO_TESTS = ecosystems.flatMap(({ noTests = [] }) => noTests);
const SOME_TESTS = ecosystems.flatMap(({ someTests = [] }) => someTests);
const REGISTRY_DOWN =
  /ENOTFOUND|EAI_AGAIN|ECONNREFUSED|ECONNRESET|ETIMEDOUT|ENETUNREACH|\bE50[234]\b|ProxyError|NewConnectionError|ensurepip is not/;
const SCRIPT_FAILED = /^npm (error|ERR!) command failed|ELIFECYCLE|^error .*: Command failed/m;

/** Says which blocked hosts the output names. A host that it does not name is not why the command failed. */
export function blockedHostsNote(blockedHosts: string[], output: string): string | undefined {
  const blocked = blockedHosts.filter((host) => output.includes(host.replace(/:\d+$/, '')));
  return blocked.length > 0 ? `the sandbox blocks ${blocked.join(', ')}` : undefined;
}

export function missingToolchain({ exitCode, output }: CommandResult): string | undefined {
  return exitCode === 0 ? undefined : NOT_FOUND.exec(output)?.[1];
}

export function verdictOf(result: CommandResult, kind: Kind, conditions: Conditions): Verdict {
  const excuse = excuseFor(result, kind, conditions);
  const status = excuse ? 'not_checked' : result.exitCode === 0 ? 'passed' : 'failed';

  return {
    status,
    note: excuse ?? (status === 'failed' ? describeEnding(result, conditions.timeoutSeconds) : ''),
    output: keptOutput(result.output, status),
  };
}

function excuseFor(
  { exitCode, output, blockedHosts }: CommandResult,
  kind: Kind,
  { reachesRegistries }: Conditions,
) {
  if (exitCode === null) return undefined;
  const isEmpty = NO_TESTS.some((sign) => sign.test(output)) && !SOME_TESTS.some((sign) => sign.test(output));
  if (exitCode === 0) return isEmpty && kind !== 'install' ? NO_TESTS_NOTE : undefined;

  if (exitCode === SERVICE_FAILED && output.startsWith('A service did not start: '))
    return 'a service did not start';
  if (exitCode === EXIT_CODES.not_checked) return /^check-page: not checked: (.*?)\.?$/m.exec(output)?.[1];
  if (kind === 'install') {
    // A package that downloads from elsewhere can be replaced, so only the registry excuses an install.
    const isOutOfReach =
      blockedHosts.length > 0
        ? !reachesRegistries
        : REGISTRY_DOWN.test(output) && !SCRIPT_FAILED.test(output);
    return isOutOfReach ? 'the package registry or its tools are out of reach' : undefined;
  }
  // The user's check is the job's definition of done, so only the machine can excuse it.
  if (kind === 'user') return undefined;
  return blockedHostsNote(blockedHosts, output) ?? (isEmpty ? NO_TESTS_NOTE : undefined);
}

export function describeEnding({ exitCode, blockedHosts }: CommandResult, timeoutSeconds: number): string {
  if (exitCode === null) return `stopped after ${timeoutSeconds} s`;
  return `exit code ${exitCode}${blockedHosts.length > 0 ? `; the sandbox blocks ${blockedHosts.join(', ')}` : ''}`;
}

/** Whether its time limit ended it, as `describeEnding` words that. */
export const hasTimedOut = ({ note }: Pick<Verdict, 'note'>) => note.startsWith('stopped after');
