// Runs one job's hidden tests on the current folder, inside the sandbox, and writes their results to the file named.
import { errorMessage, oneLine } from '@crewline/contracts';
import { writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import type { TestResult } from '../score.ts';

interface Acceptance {
  /** Builds or installs. If it fails, so does every test. */
  prepare?: () => Promise<unknown>;
  default: Record<string, () => Promise<unknown>>;
}

const TEST_TIMEOUT_SECONDS = 300;

async function failureOf(work: () => Promise<unknown>): Promise<string | null> {
  try {
    return await Promise.race([
      work().then(() => null),
      sleep(TEST_TIMEOUT_SECONDS * 1000, `It did not end within ${TEST_TIMEOUT_SECONDS} s`),
    ]);
  } catch (error) {
    const message = error instanceof z.ZodError ? z.prettifyError(error) : errorMessage(error);
    return oneLine(message.replace(/\s+/g, ' '), 300);
  }
}

const { prepare, default: tests } = (await import(
  `../../jobs/${process.argv[2]}/acceptance.ts`
)) as Acceptance;
const unprepared = prepare && (await failureOf(prepare));
const results: TestResult[] = [];
for (const [name, test] of Object.entries(tests))
  results.push({ name, failure: unprepared ?? (await failureOf(test)) });
writeFileSync(process.argv[3] ?? '', JSON.stringify(results));
process.exit(0);
