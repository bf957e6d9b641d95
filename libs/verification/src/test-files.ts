import { ecosystems } from '@crewline/ecosystems';
import picomatch from 'picomatch';

const atAnyDepth = (name: string) => `**/${name}`;

const SETTINGS_GLOBS = ecosystems.flatMap(({ testSettings = [] }) => testSettings.map(atAnyDepth));
/** docs/evidence.md lists these. */
const TEST_GLOBS = [
  '**/{test,tests,__tests__,__snapshots__,__mocks__,spec,specs,e2e,testdata,fixtures}/**',
  '**/*{.,_,-}{test,tests,spec}.*',
  '**/{test,tests}{.,_,-}*',
  '**/*{Test,Tests}.*',
  '**/{check,verify}{,_*,-*}.sh',
  ...SETTINGS_GLOBS,
];
const SUPPORT_GLOBS = ecosystems.flatMap(({ supportFiles = [] }) => supportFiles.map(atAnyDepth));

export const isTestFile = picomatch(TEST_GLOBS, { dot: true });
/** A runner reads such a file unasked, so a new one can change how old tests end. */
export const isRunnerSettings = picomatch(SETTINGS_GLOBS, { dot: true });
export const isTestSupport = picomatch([...TEST_GLOBS, ...SUPPORT_GLOBS], { dot: true });

/** It says how the project is built or linted. Emptying it would fail tests for no fault of the code. */
export const isBuildScript = (path: string) =>
  /(^|\/)(setup\.py|noxfile\.py|build\.rs|(gulp|Grunt)file\.\w+|\.?[\w-]*rc\.[cm]?js|[^/]*\.config\.\w+|(gradlew|mvnw))$/.test(
    path,
  );
