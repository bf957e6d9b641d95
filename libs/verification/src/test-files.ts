import { ecosystems, parsePackageJson } from '@crewline/ecosystems';
import type { FileChange, Repository } from '@crewline/workspace';
import picomatch from 'picomatch';

const atAnyDepth = (name: string) => `**/${name}`;

/** docs/verification.md lists these. */
const TEST_GLOBS = [
  '**/{test,tests,__tests__,spec,specs,e2e,testdata,fixtures}/**',
  '**/*{.,_,-}{test,tests,spec}.*',
  '**/{test,tests,check}{.,_,-}*',
  '**/*{Test,Tests}.*',
  ...ecosystems.flatMap(({ testSettings = [] }) => testSettings.map(atAnyDepth)),
];
const SUPPORT_GLOBS = ecosystems.flatMap(({ supportFiles = [] }) => supportFiles.map(atAnyDepth));

export const isTestFile = picomatch(TEST_GLOBS, { dot: true });
export const isTestSupport = picomatch([...TEST_GLOBS, ...SUPPORT_GLOBS], { dot: true });

/** Tests and test scripts that were there before a commit, and that it changed or deleted. */
export async function changedTests(
  repository: Repository,
  from: string | null,
  to: string | null,
  changes: FileChange[],
) {
  const testScript = async (commit: string | null, path: string) =>
    parsePackageJson(await repository.text(commit, path)).scripts.test;
  const changed: string[] = [];
  for (const { path } of changes.filter(({ kind }) => kind !== 'added')) {
    if (isTestFile(path)) changed.push(path);
    else if (/(^|\/)package\.json$/.test(path)) {
      const before = await testScript(from, path);
      if (before && before !== (await testScript(to, path))) changed.push(`${path} (its test script)`);
    }
  }
  return changed;
}
