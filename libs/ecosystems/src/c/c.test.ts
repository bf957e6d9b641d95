import { shapeOf } from '@crewline/testing/sample-project';
import { describe, expect, it } from 'vitest';
import { readTestResults } from '../test-results.ts';

describe('Make and CMake', () => {
  it.for([
    ['a test target', { Makefile: 'all: a\ncheck: all\n\t./a', 'a.c': '' }, ['make -k -B check']],
    [
      'a test program that its target only compiles',
      { Makefile: 'test: a.c\n\t$(CC) -o $@ a.c\n', 'a.c': '' },
      ['make -k test && ./test'],
    ],
    [
      "Make's tests where CMake has none",
      {
        'CMakeLists.txt': 'project(a)',
        'package.json': '{}',
        Makefile: '.PHONY: test\ntest:\n\t./a',
        'a.c': '',
      },
      ['make -k test'],
    ],
    ['the build', { Makefile: 'CC := gcc\nhelp:\n\t@echo\nall: a\n', 'a.c': '' }, ['make -k all']],
    ['the tests of shell scripts', { Makefile: 'test:\n\t./run.sh' }, ['make -k -B test']],
    ['nothing for documents', { Makefile: 'book.pdf: book.tex' }, []],
    [
      'no wrapper',
      { Makefile: 'test: unit\nunit:\n\n\tpytest', 'test_a.py': '', 'a.c': '' },
      ['.venv/bin/python -m pytest -q'],
    ],
    [
      'CMake with a test switch that is never declared',
      { 'CMakeLists.txt': 'project(a)\nif(ENABLE_TESTS)\nenable_testing()\nendif()\nif(WIN32)\nendif()' },
      [expect.stringContaining('cmake -S . -B build -DENABLE_TESTS=ON &&')],
    ],
    ['no piece of another build', { 'src/CMakeLists.txt': 'add_library(a a.c)' }, []],
    [
      'CMake before Make, outside a tracked build folder',
      {
        'CMakeLists.txt': 'project(a)\noption(A_NO_TESTS "")',
        Makefile: 'all:',
        'build/a.sh': '',
        'src/Makefile': 'a:',
        'src/a.c': '',
      },
      ['cmake -S . -B cmake-build && cmake --build cmake-build -j 4 -- -k'],
    ],
  ])('checks %s', async ([, files, checks]) => {
    expect((await shapeOf(files)).checks).toEqual(checks);
  });

  it("reads ctest's lines, and no cases that only a failure shows", () => {
    const output = `1/4 Test #1: reads a.b ........   Passed    0.01 sec
2/4 Test #2: crashes ..........***Exception: SegFault  0.10 sec
a.c:3:inner:PASS
3/4 Test #3: off ..............***Not Run (Disabled)   0.00 sec
4/4 Test #4: slow .............***Timeout   1.00 sec`;
    expect(Object.fromEntries(readTestResults({ output, reports: new Map() }))).toEqual({
      'ctest reads a.b': 'passed',
      'ctest crashes': 'failed',
      'ctest off': 'skipped',
      'ctest slow': 'failed',
    });
  });
});
