import type { Commands, Ecosystem, Part } from '../ecosystem.ts';
import { fetchProgram } from '../python/fetch-program.ts';
import { reporting } from './reporting.ts';

export const c: Ecosystem = {
  manifest: /^(CMakeLists\.txt|GNUmakefile|[Mm]akefile)$/,
  commands,
  reporting,
  supportFiles: ['Makefile', 'GNUmakefile', 'makefile', 'CMakeLists.txt'],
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

const SOURCE = /\.(c|cc|cpp|cxx|h|hpp)$/;
const OTHER_MANIFESTS =
  'package.json pyproject.toml setup.py go.mod Cargo.toml pom.xml build.gradle build.gradle.kts';
const OTHER_RUNNERS =
  /\b(npm|npx|pnpm|yarn|bun|pytest|py\.test|unittest|manage\.py|tox|nox|uv|poetry|cargo|mvnw?|gradlew?|docker|go\)? test)\b|node --test/i;
/** With no number, make starts every job at once. */
const JOBS = '-j 4';

async function commands(part: Part): Promise<Commands> {
  const hasOtherManifest = OTHER_MANIFESTS.split(' ').some(part.has);
  if (part.has('CMakeLists.txt')) return cmake(part, hasOtherManifest);
  const makefile = ['GNUmakefile', 'makefile', 'Makefile'].find(part.has);
  return makefile ? make(part, await part.read(makefile), hasOtherManifest) : {};
}

async function cmake({ allPaths, read }: Part, hasOtherManifest: boolean): Promise<Commands> {
  const withoutComments = async (path: string) => (await read(path)).replaceAll(/^\s*#.*/gm, '');
  const top = await withoutComments('CMakeLists.txt');
  // Without a project of its own, it is a piece of a build that starts elsewhere.
  if (!/\bproject\s*\(/i.test(top)) return {};
  const others = allPaths.filter((path) => /^[^/]+\/(CMakeLists\.txt|[^/]+\.cmake)$/.test(path)).slice(0, 40);
  const all = [top, ...(await Promise.all(others.map(withoutComments)))].join('\n');
  const hasTests = /\b(enable_testing\s*\(|include\s*\(\s*CTest\b)/i.test(all);
  // It builds an extension, which the other ecosystem's commands do in their own way.
  if (hasOtherManifest && (!hasTests || /SKBUILD|pybind11|nanobind|CMAKE_JS/.test(top))) return {};

  const switches = [...all.matchAll(/\b(?:cmake_dependent_)?option\s*\(\s*(\w+)/gi)]
    .map(([, name = '']) => name)
    .filter((name) =>
      /^([a-z\d]+_){0,2}((BUILD|ENABLE|WITH)_?([a-z\d]+_)?)?(UNIT_?)?TEST(S|ING)?$/i.test(name),
    )
    .filter(
      (name) =>
        !/(^|_)(NO|DISABLE|SKIP|WITHOUT|INSTALL|FUZZ\w*|CUDA|GPU|PERF\w*|BENCH\w*|SLOW|INTEGRATION)_/i.test(
          name,
        ),
    );
  const folder = allPaths.some((path) => /^build(\/|$)/i.test(path)) ? 'cmake-build' : 'build';
  const configure = [`cmake -S . -B ${folder}`, ...new Set(switches.map((name) => `-D${name}=ON`))].join(' ');
  // -k goes on to the other tests' programs when one does not compile.
  const build = `${configure} && cmake --build ${folder} ${JOBS} -- -k`;
  return {
    provision: fetchProgram('cmake', { requirements: ['cmake<4'], otherPrograms: ['ctest'] }),
    // The suite builds as well, so that it can never pass on programs that were made from older code.
    build: hasTests && build,
    check: hasTests
      ? `(${build}; built=$?; cd ${folder} && ctest --output-on-failure && exit $built)`
      : build,
    coversParts: true,
  };
}

function make({ allPaths, paths }: Part, makefile: string, hasOtherManifest: boolean): Commands {
  const rules = readRules(makefile);
  const target = ['test', 'check', 'tests'].find((name) => rules.has(name));
  const compiles =
    allPaths.some((path) => SOURCE.test(path)) &&
    (!hasOtherManifest || /\$[({](CC|CXX)[)}]|\b(gcc|clang|g\+\+)\s/.test(makefile));
  const wraps = (name: string, seen = new Set<string>()): boolean => {
    const rule = rules.get(name);
    if (!rule || seen.has(name)) return false;
    seen.add(name);
    return OTHER_RUNNERS.test(rule.recipe) || rule.needs.some((other) => wraps(other, seen));
  };
  const isOwnSuite = !!target && !wraps(target);
  if (!compiles) {
    const hasOtherSuite = hasOtherManifest || paths.some((path) => /(^|\/)test_[^/]*\.py$/.test(path));
    return isOwnSuite && !hasOtherSuite ? { check: `make -k ${target}` } : {};
  }

  const [first = ''] = rules.keys();
  const goal = ['all', 'build'].find((name) => rules.has(name));
  const firstBuilds = !/^(help|usage|install|clean|run|test|tests|check)$/.test(first) && !wraps(first);
  const build = firstBuilds ? 'make -k' : !!goal && !wraps(goal) && `make -k ${goal}`;
  if (isOwnSuite) return { build, check: `make -k ${target}`, coversParts: true };
  return hasOtherManifest
    ? { build }
    : { check: build, coversParts: /\$[({]MAKE[)}]|\bmake\b/.test(makefile) };
}

/** The plain rules, in the order written. Asking make would run the project's code. */
function readRules(makefile: string): Map<string, { needs: string[]; recipe: string }> {
  const rules = new Map<string, { needs: string[]; recipe: string }>();
  const text = makefile.replaceAll('\r', '').replaceAll('\\\n', ' ');
  for (const [, names = '', needs = '', recipe = ''] of text.matchAll(
    /^([^\s#:=][^\n#:=]*)::?(?![:=])([^\n;]*)(.*(?:\n(?:\t.*|#.*|if.*|else.*|endif.*|(?=\n)))*)/gm,
  )) {
    for (const name of names.split(/\s+/).filter((word) => /^[^.%]/.test(word))) {
      const earlier = rules.get(name) ?? { needs: [], recipe: '' };
      const commandLines = recipe.replaceAll(/^\s*#.*/gm, '');
      rules.set(name, {
        needs: [...earlier.needs, ...needs.split(/\s+/)],
        recipe: earlier.recipe + commandLines,
      });
    }
  }
  return rules;
}
