import { parse as parseToml } from 'smol-toml';
import * as z from 'zod';
import type { Commands, Ecosystem, Part } from '../ecosystem.ts';
import { inOrder } from '../shell.ts';
import { readCargoResults } from './cargo-results.ts';
import { rustLanguage } from './language.ts';

export const rust: Ecosystem = {
  manifest: /^Cargo\.toml$/,
  commands,
  languages: [rustLanguage],
  lockFiles: ['Cargo.lock'],
  reporting: { read: ({ output }) => readCargoResults(output) },
  supportFiles: ['Cargo.toml', 'Cargo.lock'],
  noTests: [/^running 0 tests$/m],
  someTests: [/^running [1-9]\d* tests?$|^error(\[E\d+\])?: /m],
  missingSetup: [
    /The system library `\S+` required by crate|linker `\S+` not found|error: no such command: /,
    /requires rustc \d|may not be used on the stable release channel/,
  ],
  outputMarks: ['CACHEDIR.TAG'],
};

const manifestSchema = z.object({
  package: z
    .object({
      name: z.string().optional(),
      metadata: z.object({ 'cargo-fuzz': z.boolean().optional() }).optional(),
    })
    .optional(),
  workspace: z.object({}).optional(),
});
const toolchainSchema = z.object({ toolchain: z.object({ channel: z.string() }) });

function parse<Shape>(schema: z.ZodType<Shape>, source: string): Shape | undefined {
  try {
    return schema.parse(parseToml(source));
  } catch {
    return undefined;
  }
}

/**
 * Cargo judges the project's own crates by the times of their files, which say nothing in a copy. So only the
 * compiled dependencies are kept. If the list comes out empty, all is removed.
 */
const CLEAN_OWN_CRATES =
  'cargo clean -q $(cargo tree --workspace --prefix none | awk \'/ \\(\\//{print "-p", $1}\' | sort -u)';

async function commands(part: Part): Promise<Commands> {
  const { has, read, allPaths } = part;
  if (!has('Cargo.toml')) return {};
  const source = await read('Cargo.toml');
  const manifest = parse(manifestSchema, source);
  if (manifest?.package?.metadata?.['cargo-fuzz']) return {};

  const isWorkspace = Boolean(manifest?.workspace);
  const locked = has('Cargo.lock') ? ' --locked' : '';
  const test = `cargo test${isWorkspace ? ' --workspace' : ''}${locked}`;
  const hasDependencies = isWorkspace || /dependencies(\.\S+\]|\]\s*(#.*\s*)*[\w"])/.test(source);
  return {
    coversParts: isWorkspace,
    provision: await checkToolchain(part),
    // Code that does not compile is for the check to report.
    install:
      hasDependencies && inOrder(`cargo fetch${locked}`, `(${test} --no-run -q || true)`, CLEAN_OWN_CRATES),
    relock: has('Cargo.lock') && 'cargo update --workspace',
    check: `${test} --no-fail-fast`,
    start: has('src/main.rs') && 'cargo run',
    aliases: ['cargo run --release', 'cargo run --quiet', 'cargo run -q', manifest?.package?.name ?? ''],
    reused: hasDependencies ? ['target'] : [],
    inputs: allPaths.filter((path) =>
      /(^|\/)Cargo\.toml$|^(Cargo\.lock|rust-toolchain(\.toml)?|\.cargo\/config(\.toml)?)$/.test(path),
    ),
  };
}

/** Toolchains are in no package registry, so another one can only be named. */
async function checkToolchain({ has, read }: Part): Promise<string | undefined> {
  const file = ['rust-toolchain', 'rust-toolchain.toml'].find(has);
  if (!file) return undefined;
  const source = await read(file);
  const channel = parse(toolchainSchema, source)?.toolchain.channel ?? source.trim();
  const [, version, preview] = /^(?:(\d+\.\d+(?:\.\d+)?)|(nightly|beta))[\w.-]*$/.exec(channel) ?? [];
  if (!version && !preview) return undefined;
  const pattern = version ? `'rustc ${version}'[.\\ ]*` : `*-${preview}*`;
  return `found=$(rustc --version 2>/dev/null || echo none)
case $found in ${pattern}) ;; *) echo "warning: ${file} asks for Rust ${channel}, but commands have $found." ;; esac`;
}
