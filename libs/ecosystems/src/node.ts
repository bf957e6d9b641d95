import { shellQuote } from '@crewline/contracts';
import * as z from 'zod';
import type { Commands, Ecosystem, Part } from './ecosystem.ts';

export const node: Ecosystem = {
  manifest: /^package(-lock)?\.json$/,
  commands,
  supportFiles: ['package.json', 'package-lock.json', 'tsconfig.json'],
  testSettings: ['{jest,vitest,playwright}.config.*'],
  noTests: [/Error: no test specified/, /^[#ℹ] tests 0$/m, /No test(s| files) found/, /^\s*0 passing/m],
  someTests: [/^[#ℹ] tests [1-9]/m, /\b[1-9]\d* (passed|passing|failed|failing|errors?)\b/],
  caches:
    'node_modules .next/ .nuxt/ .svelte-kit/ .vite/ .turbo/ .parcel-cache/ *.tsbuildinfo npm-debug.log*'.split(
      ' ',
    ),
  installed: ['node_modules'],
  binFolder: 'node_modules/.bin',
};

const names = z.record(z.string(), z.string()).catch({});
const manifestSchema = z.object({
  scripts: names,
  dependencies: names,
  devDependencies: names,
  workspaces: z.unknown().optional(),
  bin: z.union([z.string(), names]).optional(),
});

export function parsePackageJson(text: string): z.infer<typeof manifestSchema> {
  try {
    return manifestSchema.parse(JSON.parse(text.replace(/^\ufeff/, '')));
  } catch {
    return manifestSchema.parse({});
  }
}

async function commands({ has, read }: Part): Promise<Commands> {
  if (!has('package.json')) return {};
  const { scripts, dependencies, devDependencies, workspaces, bin } = parsePackageJson(
    await read('package.json'),
  );
  const needsInstall = !!workspaces || Object.keys({ ...dependencies, ...devDependencies }).length > 0;
  const [program] = typeof bin === 'string' ? [bin] : Object.values(bin ?? {});
  return {
    coversParts: !!workspaces,
    install: needsInstall && 'npm install',
    setUp: needsInstall && 'npm install',
    check: !!scripts.test && 'npm test',
    start: scripts.start
      ? 'npm start'
      : scripts.dev
        ? 'npm run dev'
        : program && `node ${shellQuote(program)}`,
  };
}
