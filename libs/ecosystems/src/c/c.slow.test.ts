import { sampleProjects } from '@crewline/testing/sample-project';
import { existsSync } from 'node:fs';
import { afterAll, describe, expect, it } from 'vitest';

const samples = await sampleProjects();
afterAll(samples.close);

describe.concurrent('C', () => {
  it('CMake turns the tests on, and runs those that compile', async () => {
    const project = await samples.open({
      'CMakeLists.txt': `cmake_minimum_required(VERSION 3.16)\nproject(shop C)\noption(SHOP_BUILD_TESTS "" OFF)
if(SHOP_BUILD_TESTS)\nenable_testing()\nforeach(name broken passes fails skips)
add_executable(\${name} \${name}.c)\nadd_test(\${name} \${name})\nendforeach()
set_tests_properties(skips PROPERTIES SKIP_RETURN_CODE 77)\nendif()`,
      'broken.c': 'this is not C',
      'passes.c': '#include <stdio.h>\nint main(void) { puts("/any/sum.c:7:adds:PASS"); }',
      'fails.c': 'int main(void) { return 1; }',
      'skips.c': 'int main(void) { return 77; }',
    });
    const { exitCode, results } = await project.check();
    expect(results).toEqual({
      'ctest broken': 'failed',
      'ctest passes': 'passed',
      'ctest fails': 'failed',
      'ctest skips': 'skipped',
      'sum.c::adds': 'passed',
    });
    expect(exitCode).not.toBe(0);
  });

  it.skipIf(!existsSync('/usr/include/gtest'))(
    "Make's test target gives GoogleTest's single results",
    async () => {
      const project = await samples.open({
        Makefile: 'sums: sums.cc\n\t$(CXX) -o $@ $< -lgtest -lgtest_main -pthread\ntest: sums\n\t./sums\n',
        'sums.cc':
          '#include <gtest/gtest.h>\nTEST(Sum, Passes) {}\nTEST(Sum, Fails) { FAIL(); }\nTEST(Sum, Skips) { GTEST_SKIP(); }',
      });
      expect((await project.check()).results).toEqual({
        'Sum.Passes': 'passed',
        'Sum.Fails': 'failed',
        'Sum.Skips': 'skipped',
      });
    },
  );

  it('the build is the check of a Makefile with no tests', async () => {
    const project = await samples.open({
      Makefile: 'hello: hello.c\n',
      'hello.c': 'int main(void) { return 0; }',
    });
    expect((await project.check()).exitCode).toBe(0);
    await project.write({ 'hello.c': 'this is not C' });
    expect((await project.check()).exitCode).toBe(2);
  });
});
