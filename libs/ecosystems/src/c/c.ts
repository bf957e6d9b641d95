import type { Commands, Ecosystem, Part } from '../ecosystem.ts';
import { cmake } from './cmake.ts';
import { make, restoreTestRules } from './make.ts';
import { cLanguage } from './language.ts';
import { reporting } from './reporting.ts';

export const c: Ecosystem = {
  manifest: /^(CMakeLists\.txt|GNUmakefile|[Mm]akefile)$/,
  commands,
  languages: [cLanguage],
  reporting,
  supportFiles: ['Makefile', 'GNUmakefile', 'makefile', 'CMakeLists.txt'],
  testScripts: { file: /^(GNUmakefile|[Mm]akefile)$/, restore: restoreTestRules },
  noTests: [/^No tests were found!!!/m],
  someTests: [/^\d+% tests passed.* out of [1-9]/m],
  missingSetup: [
    /Could NOT find \w+|Could not find a package configuration file provided by/,
    /CMake [\d.]+ or higher is required|No CMAKE_\w+_COMPILER could be found/,
    /fatal error: '?(gtest|gmock|catch2|boost|openssl|curl|criterion|CUnit)\/[\w./]+'?:? (No such file|file not found)/,
    /fatal error: '?(zlib|check|cmocka|sqlite3)\.h'?:? (No such file|file not found)/,
    /ld: (cannot find|library not found for) -l|was not found in the pkg-config search path/,
    /^make(\[\d+\])?: [\w+-]+: (No such file or directory|Command not found)/m,
  ],
  caches: ['*.o', '*.gcda', '*.gcno'],
  outputMarks: ['CMakeCache.txt'],
};

const OTHER_MANIFESTS = [
  'pyproject.toml',
  'setup.py',
  'go.mod',
  'Cargo.toml',
  'pom.xml',
  'build.gradle',
  'build.gradle.kts',
];

async function commands(part: Part): Promise<Commands> {
  // Some package managers for C have a package.json too.
  const isNode = /"(scripts|devDependencies|main)"/.test(await part.read('package.json'));
  const hasOtherManifest = isNode || OTHER_MANIFESTS.some(part.has);
  const withCmake = part.has('CMakeLists.txt') ? await cmake(part, hasOtherManifest) : undefined;
  if (withCmake?.hasSuite) return withCmake;
  const withMake = await make(part, hasOtherManifest);
  return withMake.hasSuite ? withMake : (withCmake ?? withMake);
}
