import type { Ecosystem } from './ecosystem.ts';

export const c: Ecosystem = {
  manifest: /^(CMakeLists\.txt|Makefile)$/,
  supportFiles: ['Makefile'],
  caches: ['*.o'],
  outputMarks: ['CMakeCache.txt'],
};
