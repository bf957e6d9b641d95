import type { Commands, Ecosystem, Part } from './ecosystem.ts';

export const rust: Ecosystem = {
  manifest: /^Cargo\.toml$/,
  commands,
  supportFiles: ['Cargo.toml', 'Cargo.lock'],
  noTests: [/^running 0 tests$/m],
  someTests: [/^running [1-9]\d* tests?$|^error(\[E\d+\])?: /m],
  installed: ['target'],
  outputMarks: ['CACHEDIR.TAG'],
};

async function commands({ has, read }: Part): Promise<Commands> {
  if (!has('Cargo.toml')) return {};
  const coversParts = /^\[workspace\]/m.test(await read('Cargo.toml'));
  return {
    coversParts,
    check: coversParts ? 'cargo test --workspace' : 'cargo test',
    start: has('src/main.rs') && 'cargo run',
  };
}
