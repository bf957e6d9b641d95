import { GatewayError, GatewayUnreachable } from '@crewline/client';
import { SetupError } from '@crewline/contracts';
import { ForgeError } from '@crewline/forges';
import { RemoteError } from '@crewline/remotes';
import { readSources } from '@crewline/settings';
import { CommanderError } from 'commander';
import { EXIT } from './exit-status.ts';
import { program } from './program.ts';
import { CREWLINE } from './terminal/command-name.ts';
import { note } from './terminal/output.ts';

function explain(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.ok : EXIT.usage;
  if (error instanceof Error && error.name === 'AbortError') return EXIT.waiting;
  if (error instanceof GatewayUnreachable) {
    const remedy = readSources().environment.CREWLINE_URL
      ? `Start one with \`${CREWLINE} up\`, or fix CREWLINE_URL.`
      : `The stack has stopped, and its jobs are kept: \`${CREWLINE} jobs\` lists them.`;
    note(`${error.message} ${remedy}`);
    return EXIT.usage;
  }
  const isExplained =
    error instanceof SetupError ||
    error instanceof GatewayError ||
    error instanceof RemoteError ||
    error instanceof ForgeError;
  if (!isExplained) throw error;
  note(error.message);
  const isUnknownJob = error instanceof GatewayError && error.problem.code === 'job_not_found';
  if (isUnknownJob && !readSources().environment.CREWLINE_URL)
    note('A job is kept in the folder where it was started, so run this command there.');
  return error instanceof GatewayError && (error.problem.status === 409 || error.problem.status > 428)
    ? EXIT.failed
    : EXIT.usage;
}

// A reader such as `head` may leave early, and a terminal may be closed.
process.stdout.on('error', () => process.kill(process.pid, 'SIGHUP'));
process.stderr.on('error', () => {});

await program.parseAsync().catch((error: unknown) => (process.exitCode = explain(error)));
// Exiting drops what a pipe has not taken yet.
process.stdout.write('', () => process.stderr.write('', () => process.exit()));
