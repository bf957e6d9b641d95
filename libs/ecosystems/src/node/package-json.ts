import * as z from 'zod';

const text = z.string().optional().catch(undefined);
const names = z.record(z.string(), z.string().catch('')).catch({});
const engine = z.object({ name: z.string(), version: text });
const engines = z.union([z.array(engine), engine.transform((one) => [one])]).catch([]);
const globs = z.array(z.string());

const packageJsonSchema = z.object({
  name: text,
  scripts: names,
  dependencies: names,
  devDependencies: names,
  optionalDependencies: names,
  peerDependencies: names,
  workspaces: z.union([globs, z.object({ packages: globs }).transform(({ packages }) => packages)]).catch([]),
  bin: z.union([z.string(), names]).optional().catch(undefined),
  exports: z.unknown().optional(),
  packageManager: text,
  engines: names,
  volta: names,
  devEngines: z.object({ runtime: engines, packageManager: engines }).optional().catch(undefined),
  pnpm: z.unknown().optional(),
});

export type PackageJson = z.infer<typeof packageJsonSchema>;

/** A field that is malformed counts as absent, and a file that is malformed as empty. */
export function parsePackageJson(source: string): PackageJson {
  try {
    return packageJsonSchema.parse(JSON.parse(source.replace(/^\ufeff/, '')));
  } catch {
    return packageJsonSchema.parse({});
  }
}

export function dependenciesOf(manifest: PackageJson): Record<string, string> {
  const { dependencies, devDependencies, optionalDependencies, peerDependencies } = manifest;
  return { ...peerDependencies, ...optionalDependencies, ...devDependencies, ...dependencies };
}
