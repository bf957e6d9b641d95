import type { Ecosystem } from './ecosystem.ts';

export const go: Ecosystem = {
  manifest: /^go\.mod$/,
  commands: async ({ has }) =>
    has('go.mod') ? { check: 'go test ./...', start: has('main.go') && 'go run .' } : {},
  supportFiles: ['go.mod', 'go.sum'],
  noTests: [/\[no test files\]|\[no tests to run\]/],
  someTests: [/^ok\s+\S+\s+(\(cached\)|[\d.]+s)(?!.*no tests to run)/m, /^(--- )?FAIL\b/m],
};
