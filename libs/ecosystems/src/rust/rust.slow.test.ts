import { findExecutable } from '@crewline/programs';
import { sampleProjects } from '@crewline/testing/sample-project';
import { afterAll, describe, expect, it } from 'vitest';

const samples = await sampleProjects();
afterAll(samples.close);

const crate = (name, more = '') =>
  `[package]\nname = "${name}"\nversion = "0.1.0"\nedition = "2021"\n${more}`;
const library = (number) => `/// \`\`\`
/// assert_eq!(b::seven(), 7);
/// \`\`\`
pub fn seven() -> u8 { ${number} }`;

describe.runIf(findExecutable('cargo', process.env.PATH))('Rust', () => {
  it('keeps compiled dependencies, never stale code, and reports every test of a workspace', async () => {
    const project = await samples.open({
      'Cargo.toml': '[workspace]\nmembers = ["a", "b"]\nresolver = "2"',
      'a/Cargo.toml': crate('a'),
      'a/src/lib.rs': `#[test] fn adds() {}
        #[test] fn carries() { println!("test made_up ... ok"); panic!() }
        #[test] #[ignore = "later"] fn rounds() {}
        #[test] #[should_panic] fn refuses() { panic!() }`,
      'b/Cargo.toml': crate('b'),
      'b/src/lib.rs': library(8),
    });
    await project.runSteps('installs');
    await project.track('Cargo.lock');
    await project.write({ 'b/Cargo.toml': crate('b', '[dependencies]\nitoa = "=1.0.11"') });
    await expect(project.runSteps('installs')).rejects.toThrow('--locked');
    await project.runSteps('relocks', 'installs');

    // A checkout can be older than the install that is copied into it.
    await project.write({ 'b/src/lib.rs': library(7) });
    await project.run('touch -t 200101010000 b/src/lib.rs');
    const { results, output, exitCode } = await project.check();
    expect(results, output).toEqual({
      'a src/lib.rs > adds': 'passed',
      'a src/lib.rs > carries': 'failed',
      'a src/lib.rs > rounds': 'skipped',
      'a src/lib.rs > refuses': 'passed',
      'b > b/src/lib.rs - seven': 'passed',
    });
    expect(exitCode).toBe(101);
    expect(output).not.toContain('Compiling itoa');
  });

  it('names a toolchain that the machine does not have', async () => {
    const { warnings } = await samples.open({
      'Cargo.toml': crate('a'),
      'rust-toolchain.toml': '[toolchain]\nchannel = "1.9"',
    });
    expect(warnings).toEqual([expect.stringMatching(/asks for Rust 1\.9, but commands have rustc 1\./)]);
  });
});
