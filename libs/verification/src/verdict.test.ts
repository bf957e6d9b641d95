import { expect, test } from 'vitest';
import { verdictOf } from './verdict.ts';

test.each([
  ['check', 5, 'no tests ran in 0.01s', 'not_checked'],
  ['check', 2, '1 error in 0.05s\nno tests ran in 0.05s', 'failed'],
  ['check', 0, '?   \texample.com/a\t[no test files]', 'not_checked'],
  ['check', 0, '?   \ta\t[no test files]\nok  \ta/b\t0.002s', 'passed'],
  ['check', 1, '?   \ta\t[no test files]\nFAIL\ta/b [build failed]', 'failed'],
  ['check', 0, 'running 0 tests\n\ntest result: ok. 0 passed; 0 failed', 'not_checked'],
  ['check', 0, 'running 2 tests\nrunning 0 tests', 'passed'],
  ['check', 1, 'No test files found, exiting with code 1', 'not_checked'],
  ['check', 77, 'check-page: not checked: Chromium is not installed.', 'not_checked'],
  ['check', 77, 'something else', 'failed'],
  ['check', 1, 'cannot fetch https://cdn.example/a.js', 'not_checked'],
  ['check', 1, 'expected 42', 'failed'],
  ['check', null, 'no tests ran in 1s', 'failed'],
  ['user', 5, 'no tests ran in 0.01s', 'failed'],
  ['user', 1, 'cannot fetch https://cdn.example/a.js', 'failed'],
  ['install', 1, 'npm error code ENOTFOUND', 'not_checked'],
  ['install', 1, 'npm error code E404', 'failed'],
  ['install', 1, 'npm error command failed\nnpm error getaddrinfo EAI_AGAIN data.example', 'failed'],
])('a %s that ends with %s and prints %j is %s', (kind, exitCode, output, status) => {
  const blockedHosts = kind === 'install' ? [] : ['cdn.example:443'];
  expect(
    verdictOf({ exitCode, output, blockedHosts }, kind, { timeoutSeconds: 600, reachesRegistries: true })
      .status,
  ).toBe(status);
});
