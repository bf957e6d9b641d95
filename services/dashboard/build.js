// Bundles the page, its styles and its fonts into dist, which the gateway serves.
import { build } from 'esbuild';
import { rmSync } from 'node:fs';

const common = {
  outdir: 'dist',
  entryNames: '[name]',
  bundle: true,
  minify: true,
  target: 'es2023',
  logLevel: 'warning',
};

rmSync('dist', { recursive: true, force: true });
await build({
  ...common,
  entryPoints: ['src/index.html', 'src/icon.svg', 'src/main.tsx', 'src/styles/style.css'],
  // The highlighter and the search for credentials are loaded when they are needed.
  format: 'esm',
  splitting: true,
  // secretlint names these for a rule that opens files, which is never reached.
  alias: { 'node:path': 'pathe' },
  external: ['crypto', 'node:fs'],
  loader: { '.html': 'copy', '.svg': 'copy', '.woff2': 'file' },
  legalComments: 'external',
});
await build({ ...common, entryPoints: ['src/preview/preview-script.ts'] });
