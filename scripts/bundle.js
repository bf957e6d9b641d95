// Bundles the entry points named on the command line into the current package's dist folder.
import { build } from 'esbuild';
import { readFileSync, writeFileSync } from 'node:fs';

// Each must be among the root package's bundleDependencies, or an installed Crewline lacks it.
const unbundled = [
  // These carry files or binaries of their own, and are loaded from node_modules.
  '@anthropic-ai/sandbox-runtime',
  '@vscode/ripgrep',
  '@vscode/tree-sitter-wasm',
  'fs-native-extensions',
  'playwright-core',
  'sharp',
  // These are large and seldom used: in a bundle they would slow every start. Load them only with import().
  '@modelcontextprotocol/client',
  '@modelcontextprotocol/server',
];
const { bundleDependencies } = JSON.parse(readFileSync(new URL('../package.json', import.meta.url), 'utf8'));
const unshipped = unbundled.find((name) => !bundleDependencies.includes(name));
if (unshipped) throw new Error(`Add ${unshipped} to dependencies and bundleDependencies in package.json.`);

const { metafile } = await build({
  entryPoints: process.argv.slice(2),
  outdir: 'dist',
  entryNames: '[name]',
  bundle: true,
  platform: 'node',
  format: 'esm',
  target: 'node20',
  // Only the benchmarks and the evaluation reach testcontainers, which has native parts, and they are not shipped.
  external: [...unbundled, 'testcontainers'],
  // Bundled CommonJS packages still call require() for Node's own modules.
  banner: {
    js: "import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url);",
  },
  // Less text and less dead code start a service sooner; names stay, for stack traces.
  mainFields: ['module', 'main'],
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  legalComments: 'external',
  logLevel: 'warning',
  metafile: true,
});

// esbuild escapes all but regular expressions, and one wide character doubles the memory of a bundle's source.
const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
for (const file of Object.keys(metafile.outputs).filter((name) => name.endsWith('.js'))) {
  writeFileSync(file, readFileSync(file, 'utf8').replace(/(?<!\\)[\u0080-\uffff]/g, escaped));
}
