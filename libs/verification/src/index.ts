export { saveBaseline, summarise, takeBaseline, unstartedSuite, type BaselineRun } from './baseline.ts';
export { readyFolder } from './ready-folder.ts';
export { problemOf, type CheckSite } from './check-runner.ts';
export { runFinalChecks } from './final-checks.ts';
export { captureProtected, protectedBy, protectionWarnings } from './protected-files.ts';
export { checkTaskWork } from './task-check.ts';
export { changedTests, isTestFile } from './test-files.ts';
export { describeFailure, trySetup } from './try-setup.ts';
export { describeEnding } from './verdict.ts';
