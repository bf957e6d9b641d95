import { configDefaults, defineConfig } from 'vitest/config';

// These drive a browser, real toolchains or many sandboxes and processes. `npm run test:slow` runs them, so
// that `npm test` stays under five minutes on two cores.
const slow = '**/*.slow.test.ts';

export default defineConfig(({ mode }) => ({
  test: {
    include: ['{libs,services}/*/src', 'tests'].map(
      (folder) => `${folder}/${mode === 'slow' ? slow : '**/*.test.ts'}`,
    ),
    exclude: [...configDefaults.exclude, ...(mode === 'slow' ? [] : [slow])],
    // Asking npm, pip, go and cargo for their registries costs each executor seconds, and only slow tests install.
    env: mode === 'slow' ? {} : { TEST_SANDBOX_NETWORK: 'none' },
    globalSetup: ['tests/fetch-programs.ts'],
    testTimeout: mode === 'slow' ? 900_000 : 300_000,
    hookTimeout: mode === 'slow' ? 900_000 : 300_000,
    // Most tests wait on other processes, so more files than cores can run at once. Slow ones keep the cores busy.
    maxWorkers: mode === 'slow' ? 2 : 3,
  },
}));
