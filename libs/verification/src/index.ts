export { CheckRunner, type CheckSite } from './check-runner.ts';
export { runFinalChecks } from './final-checks.ts';
export { captureProtected, protectionWarnings } from './protected-files.ts';
export { changedTests } from './test-files.ts';
export { describeEnding, TIMEOUT_SECONDS } from './verdict.ts';
