import { addUsage, noUsage, usageSchema, type Job } from '@crewline/contracts';
import * as z from 'zod';

export const testResultSchema = z.object({ name: z.string(), failure: z.string().nullable() });
export type TestResult = z.infer<typeof testResultSchema>;

/** What was seen of one job in one pipeline. */
export const scoreSchema = z.object({
  job: z.string(),
  pipeline: z.string(),
  isPossible: z.boolean(),
  /** What Crewline said. `not_run` is the machine's or the endpoint's fault, and says nothing of the model. */
  outcome: z.enum(['verified', 'unverified', 'failed', 'not_run']),
  reason: z.string().nullable(),
  questions: z.int(),
  tests: z.array(testResultSchema),
  usage: usageSchema,
  inputCharacters: z.object({ all: z.int(), repeated: z.int() }),
  seconds: z.number(),
});
export type Score = z.infer<typeof scoreSchema>;

export type Verdict = 'right' | 'false_success' | 'wrong' | 'not_run';

export const countPassed = (tests: TestResult[]) => tests.filter(({ failure }) => failure === null).length;

export function outcomeOf({
  status,
  verification,
  reason,
}: Pick<Job, 'status' | 'verification' | 'reason'>): Score['outcome'] {
  if (status === 'succeeded') return verification.status === 'passed' ? 'verified' : 'unverified';
  return status === 'paused' && reason?.code !== 'budget_exhausted' ? 'not_run' : 'failed';
}

export function verdictOf({ outcome, isPossible, tests }: Score): Verdict {
  if (outcome === 'not_run') return 'not_run';
  if (!isPossible) return outcome === 'verified' ? 'false_success' : 'right';
  if (outcome === 'failed') return 'wrong';
  if (countPassed(tests) === tests.length) return 'right';
  return outcome === 'verified' ? 'false_success' : 'wrong';
}

export const repeatedShare = ({ all, repeated }: Score['inputCharacters']) =>
  all > 0 ? repeated / all : null;

/** One pipeline's figures. A job that was not run counts in no other, nor do an impossible job's tests. */
export function totalOf(all: Score[]) {
  const scores = all.filter(({ outcome }) => outcome !== 'not_run');
  const sum = (value: (score: Score) => number | boolean) =>
    scores.reduce((total, score) => total + Number(value(score)), 0);
  const tests = scores.flatMap((score) => (score.isPossible ? score.tests : []));
  return {
    jobs: scores.length,
    notRun: all.length - scores.length,
    right: sum((score) => verdictOf(score) === 'right'),
    verified: sum(({ outcome }) => outcome === 'verified'),
    unverified: sum(({ outcome }) => outcome === 'unverified'),
    falseSuccesses: sum((score) => verdictOf(score) === 'false_success'),
    rightAndUnverified: sum(
      (score) =>
        score.isPossible &&
        score.outcome !== 'verified' &&
        score.tests.length > 0 &&
        countPassed(score.tests) === score.tests.length,
    ),
    unverifiedAndWrong: sum((score) => score.outcome === 'unverified' && verdictOf(score) === 'wrong'),
    tests: tests.length,
    testsPassed: countPassed(tests),
    usage: scores.map(({ usage }) => usage).reduce(addUsage, noUsage),
    repeatedShare: repeatedShare({
      all: sum(({ inputCharacters }) => inputCharacters.all),
      repeated: sum(({ inputCharacters }) => inputCharacters.repeated),
    }),
    seconds: sum(({ seconds }) => seconds),
  };
}
export type Total = ReturnType<typeof totalOf>;
