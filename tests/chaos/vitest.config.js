import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    // No job installs anything, and asking for the registries would cost each new executor seconds.
    env: { TEST_SANDBOX_NETWORK: 'none' },
    include: ['tests/chaos/*.chaos.ts'],
    testTimeout: 600_000,
    hookTimeout: 120_000,
    fileParallelism: false,
    disableConsoleIntercept: true,
  },
});
