export { ecosystems } from './ecosystems.ts';
export type { Blurring } from './hollow/language.ts';
export { blurSource, guardTests, hasParser, hollowSource, withEarlierInlineTests } from './hollow/hollow.ts';
export { mutantsOf, type Mutant } from './hollow/mutants.ts';
export { readProject, type ProjectShape } from './read-project.ts';
export { inFolder, printRun, type RunPlan, type Start } from './run-plan.ts';
export { openedBy } from './web.ts';
export type { TestResult } from './ecosystem.ts';
export { readTestResults, withReporting } from './test-results.ts';
