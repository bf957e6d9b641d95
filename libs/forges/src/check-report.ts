import { clipText, printable } from '@crewline/contracts';
import { ForgeError } from './errors.ts';
import type { FailedCheck } from './provider.ts';

const MAX_LOGS = 5;
const MAX_CHECKS = 30;
const LOG_CHARACTERS = 6000;
const DESCRIPTION_CHARACTERS = 1000;

/** The time that Actions puts before each line, and GitLab's marks for sections that fold. */
const LOG_NOISE = /^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ?|section_(start|end):\d+:\S+\n?/gm;

function endOf(log: string): string {
  // Actions goes on to log its clean-up, which would push the failure out.
  const cleanUp = log.indexOf('Post job cleanup.', log.lastIndexOf('##[error]'));
  const text = printable(cleanUp > 0 ? log.slice(0, cleanUp) : log)
    .replace(LOG_NOISE, '')
    .trim();
  if (text.length <= LOG_CHARACTERS) return text;
  return `[earlier lines left out]\n${text.slice(-LOG_CHARACTERS).replace(/^.{0,200}\n|^[\udc00-\udfff]/, '')}`;
}

async function describeLog(readLog: () => Promise<string>): Promise<string> {
  try {
    return `The end of its log:\n${endOf(await readLog())}`;
  } catch (error) {
    if (!(error instanceof ForgeError) || error.isTemporary) throw error;
    return `Its log could not be read. ${error.message}`;
  }
}

export async function describeChecks(checks: FailedCheck[]): Promise<string> {
  const sections = [];
  let logs = 0;
  for (const { name, description, readLog } of checks.slice(0, MAX_CHECKS)) {
    const log = readLog && logs++ < MAX_LOGS ? await describeLog(readLog) : '';
    const lines = [`Failed: ${name}`, clipText(description, DESCRIPTION_CHARACTERS), log];
    sections.push(printable(lines.filter(Boolean).join('\n')));
  }
  if (checks.length > MAX_CHECKS) sections.push(`${checks.length - MAX_CHECKS} more failed.`);
  return sections.join('\n\n');
}
