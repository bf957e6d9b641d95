// What the pipeline asks of the final checks, and what they find.
import * as z from 'zod';

const texts = z.array(z.string());

export const checkResultSchema = z.object({
  /**
   * `tester` and `coder` are checks given with add_check, and `earlier` is one of the parent job. `run` is the run
   * command. `install` appears only when installing or building did not work.
   */
  source: z.enum(['user', 'task', 'tester', 'coder', 'earlier', 'project', 'run', 'install']),
  task: z.int().nullable(),
  command: z.string(),
  status: z.enum(['passed', 'failed', 'not_checked', 'failed_before']),
  /** Why it was not checked, or how it failed. */
  note: z.string(),
  output: z.string(),
  /** Every test that fails in it also fails in an earlier check. */
  isRepeat: z.literal(true).optional(),
});
export type CheckResult = z.infer<typeof checkResultSchema>;
export type Check = Pick<CheckResult, 'source' | 'task' | 'command'>;

/** A single test or a command that passed, and that fails on hollow code. */
export const evidenceSchema = z.object({
  test: z.string(),
  by: z.enum(['tester', 'coder', 'user', 'project']),
});
export type Evidence = z.infer<typeof evidenceSchema>;

export const requirementFindingSchema = z.object({
  status: z.enum(['checked', 'unchecked', 'failed']),
  evidence: z.array(evidenceSchema),
  /** Why it is not checked. */
  missing: z.string().nullable(),
});
export type RequirementFinding = z.infer<typeof requirementFindingSchema>;

/** A change to the job's code with which all tests still passed. */
export const unnoticedSchema = z.object({
  file: z.string(),
  line: z.int(),
  function: z.string().nullable(),
  change: z.string(),
});
export type Unnoticed = z.infer<typeof unnoticedSchema>;

/** A test or a check that was changed or removed, and that does not hold as it was. */
export const retiredSchema = z.object({
  test: z.string(),
  by: z.enum(['user', 'tester', 'planner', 'coder']),
  reason: z.string(),
  /** It was there before the job. */
  isProjects: z.boolean(),
  /** Otherwise it keeps the job from being verified. */
  isAllowed: z.boolean(),
});
export type Retired = z.infer<typeof retiredSchema>;

export const findingsSchema = z.object({
  results: z.array(checkResultSchema),
  regressions: texts,
  gaps: texts,
  /** What a reader should know about how the evidence was found. */
  notes: texts,
  requirements: z.record(z.string(), requirementFindingSchema),
  /** The tests that tell the result from the code without this job's work. */
  evidence: z.array(evidenceSchema),
  /** Whether the user's check passed, and did not just run tests that this job wrote. */
  isUsersWord: z.boolean(),
  /** The machine or the user kept the checks from running, which no agent can fix. */
  isBlocked: z.boolean(),
  /** What fails and did not before: single tests, or else commands. Then those of them that are the tester's. */
  failing: texts,
  testerFailures: texts,
  /** Files and checks of the tester's of which no test ran, as when a coder's settings leave them out. */
  testerUnrun: texts,
  flaky: texts,
  retired: z.array(retiredSchema),
  unnoticed: z.array(unnoticedSchema),
  mutantsTried: z.int(),
  /** How many single tests passed. */
  passing: z.int().default(0),
  howToRun: texts,
  /** The web site that the build made, as a tree in the job's repository. */
  site: z.object({ folder: z.string(), tree: z.string() }).optional(),
});
export type Findings = z.infer<typeof findingsSchema>;

export const noFindings = (): Findings => ({
  results: [],
  regressions: [],
  gaps: [],
  notes: [],
  requirements: {},
  evidence: [],
  isUsersWord: false,
  isBlocked: false,
  failing: [],
  testerFailures: [],
  testerUnrun: [],
  flaky: [],
  retired: [],
  unnoticed: [],
  mutantsTried: 0,
  passing: 0,
  howToRun: [],
});

export interface AssignedCheck extends Check {
  requirements: string[];
}

/** A task's change to tests that the job itself had written. */
export const testEditSchema = z.object({
  task: z.int(),
  before: z.string(),
  after: z.string(),
  /** The checks that used those tests. */
  commands: texts,
  /** The tests had failed, or the task was a repair, so they may well have been wrong. */
  mayBeCorrection: z.boolean(),
});
export type TestEdit = z.infer<typeof testEditSchema>;

/** What a follow-up takes over, so that it cannot pass off its parent's faults as the project's. */
export const inheritanceSchema = z.object({
  /** The commit that the first job of the line began from. */
  origin: z.string().nullable(),
  /** Tests that the parent left failing, and old tests that it changed without permission. */
  failing: texts,
  weakened: texts,
  wasVerified: z.boolean(),
  /** A job of the line that ended with work which the final checks never saw. */
  unchecked: z.string().nullable().default(null),
});
export type Inheritance = z.infer<typeof inheritanceSchema>;

export interface VerificationPlan {
  /** `isInherited` says that the parent job had it word for word. */
  requirements: { id: string; text: string; isInherited: boolean }[];
  checks: AssignedCheck[];
  /** Checks that a model has put another in the place of. */
  replaced: (Check & { by: 'planner' | 'coder'; reason: string })[];
  edits: TestEdit[];
  inheritance: Inheritance | null;
  /** The user lets old tests change whose names hold one of these. */
  mayRetire: string[];
  /** Requirements whose test the tester has corrected, so that only a test of the tester's can be evidence. */
  corrected: string[];
  /** Commands that have failed at some point of the job. */
  suspects: string[];
  /** Tests and commands that have failed on these very files. */
  failedHere: string[];
  /** With code that has not changed, only these mutants are tried again. */
  survivors: Unnoticed[] | null;
  /** Texts that may hold an example of the run command. */
  documents: string[];
}
