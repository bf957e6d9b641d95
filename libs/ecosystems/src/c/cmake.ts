import type { Commands, Part } from '../ecosystem.ts';
import { fetchProgram } from '../python/fetch-program.ts';

export async function cmake(
  { allPaths, read }: Part,
  hasOtherManifest: boolean,
): Promise<Commands & { hasSuite?: boolean }> {
  const withoutComments = async (path: string) => (await read(path)).replaceAll(/^\s*#.*/gm, '');
  const top = await withoutComments('CMakeLists.txt');
  // Without a project of its own, it is a piece of a build that starts elsewhere.
  if (!/\bproject\s*\(/i.test(top)) return {};
  const others = allPaths.filter((path) => /^[^/]+\/(CMakeLists\.txt|[^/]+\.cmake)$/.test(path)).slice(0, 40);
  const all = [top, ...(await Promise.all(others.map(withoutComments)))].join('\n');
  const hasTests = /\b(enable_testing\s*\(|include\s*\(\s*CTest\b)/i.test(all);
  // It builds an extension, which the other ecosystem's commands do in their own way.
  if (hasOtherManifest && (!hasTests || /SKBUILD|pybind11|nanobind|CMAKE_JS/.test(top))) return {};

  // A switch may be declared as an option, or only be asked for.
  const switches = [...all.matchAll(/\b(?:cmake_dependent_)?option\s*\(\s*(\w+)|\bif\s*\(\s*(\w+)\s*\)/gi)]
    .map(([, declared, asked = '']) => declared ?? asked)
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
  const build = `${configure} && cmake --build ${folder} -j 4 -- -k`;
  return {
    provision: fetchProgram('cmake', { requirements: ['cmake<4'], otherPrograms: ['ctest'] }),
    // The suite builds as well, so that it can never pass on programs that were made from older code.
    build: hasTests && build,
    check: hasTests
      ? `(${build}; built=$?; cd ${folder} && ctest --output-on-failure && exit $built)`
      : build,
    coversParts: true,
    hasSuite: hasTests,
  };
}
