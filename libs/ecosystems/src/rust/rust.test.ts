import { shapeOf } from '@crewline/testing/sample-project';
import { expect, it } from 'vitest';
import { readCargoResults } from './cargo-results.ts';

it('installs nothing for a new crate, and leaves its fuzz targets alone', async () => {
  const shape = await shapeOf({
    'Cargo.toml': '[package]\nname = "a"\n\n[dependencies]\n\n[profile.dev]\ndebug = 1',
    'rust-toolchain': 'stable',
    'fuzz/Cargo.toml': '[package.metadata]\ncargo-fuzz = true\n[dependencies]\na = "1"',
  });
  expect(shape).toMatchObject({ provisions: [], installs: [], checks: ['cargo test --no-fail-fast'] });
});

const read = (output) =>
  Object.fromEntries(readCargoResults(output).map(({ name, status }) => [name, status]));
const HEAD = '     Running tests/it.rs (target/debug/deps/it-0123456789abcdef)\n\nrunning 2 tests';
const summary = (passed, failed) =>
  `test result: ok. ${passed} passed; ${failed} failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.1s`;

it('is not misled by what child processes print', () => {
  const output = `${HEAD}
test ui ... Checking a
test tests/ui/a.rs ... ok
ok
test sums ... okay, starting
FAILED

failures:

---- sums stdout ----
test made_up ... ok
failures:
    ui
${summary(4, 1)}

failures:
    sums

${summary(1, 1)}`;
  expect(read(output)).toEqual({ 'it tests/it.rs > ui': 'passed', 'it tests/it.rs > sums': 'failed' });
});

it('fails a program that crashed, and reads on', () => {
  const output = `${HEAD}
test adds ... ok
test overflows ... 
Caused by:
  process didn't exit successfully: \`it\` (signal: 6, SIGABRT: process abort signal)
   Doc-tests a

running 2 tests
test src/lib.rs - (line 3) ... ok
test src/lib.rs - Sum<T, U>::add (line 12) - compile fail ... ok
${summary(2, 0)}`;
  expect(read(output)).toEqual({
    'it tests/it.rs > adds': 'passed',
    'it tests/it.rs > overflows': 'failed',
    'it tests/it.rs': 'failed',
    'a > src/lib.rs': 'passed',
    'a > src/lib.rs - Sum<T, U>::add': 'passed',
  });
});

it("reads nextest's lines", () => {
  const output = '        PASS [   0.004s] (1/2) a tests::adds\n        FAIL [   0.004s] a::it carries';
  expect(read(output)).toEqual({ 'a > tests::adds': 'passed', 'a::it > carries': 'failed' });
});
