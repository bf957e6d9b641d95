// What pyproject.toml, setup.cfg, setup.py and tox.ini say, in one shape.
import { parse } from 'smol-toml';
import * as z from 'zod';
import type { Part } from '../ecosystem.ts';

const table = <Shape extends z.ZodRawShape>(shape: Shape) => z.object(shape).optional().catch(undefined);
const byName = <Value extends z.ZodType>(value: Value) => z.record(z.string(), value).catch({});
const text = z.string().optional().catch(undefined);
const list = z.array(z.unknown()).catch([]);
const texts = list.transform((items) => items.filter((item) => typeof item === 'string'));
const anyTable = byName(z.unknown());

const toxEnvironment = table({ deps: texts, extras: texts, dependency_groups: texts });
const toxSchema = table({ env_run_base: toxEnvironment, legacy_tox_ini: text });
const pyprojectSchema = z.object({
  'build-system': table({ requires: texts }),
  'dependency-groups': byName(list),
  project: table({
    name: text,
    'requires-python': text,
    dynamic: texts,
    dependencies: texts,
    'optional-dependencies': byName(texts),
    scripts: anyTable,
  }),
  tool: table({
    poetry: table({
      dependencies: anyTable,
      extras: anyTable,
      group: byName(z.object({ optional: z.boolean().catch(false) })),
    }),
    uv: table({ workspace: table({}), sources: anyTable, 'required-version': text }),
    setuptools: table({}),
    tox: toxSchema,
  }),
});

export type Pyproject = z.infer<typeof pyprojectSchema>;

export interface Manifests {
  pyproject: Pyproject;
  /** The text of all the files that say how the project is built. */
  buildSettings: string;
  /** Each extra's requirements, where they can be read without running the project's code. */
  extras: Record<string, string[]>;
  /** What tox installs in every test environment. */
  tox: { deps: string[]; extras: string[]; groups: string[] };
  pythonRange: string | undefined;
}

export async function readManifests({ read }: Part): Promise<Manifests> {
  const [toml, setupCfg, setupPy, toxIni, toxToml, pipfile] = await Promise.all([
    read('pyproject.toml'),
    read('setup.cfg'),
    read('setup.py'),
    read('tox.ini'),
    read('tox.toml'),
    read('Pipfile'),
  ]);
  const pyproject = pyprojectSchema.parse(parseToml(toml));
  const { project, tool } = pyproject;
  const toxTable = toxSchema.parse(parseToml(toxToml))?.env_run_base ?? tool?.tox?.env_run_base;
  const toxSection = iniSection(toxIni || (tool?.tox?.legacy_tox_ini ?? ''), 'testenv');
  const names = (lines: string[] = []) =>
    lines.filter((line) => !line.includes(':')).flatMap((line) => line.split(/\s*,\s*/));

  return {
    pyproject,
    buildSettings: [toml, setupCfg, setupPy].join('\n'),
    extras: {
      ...Object.fromEntries(extrasInSetupPy(setupPy).map((name) => [name, []])),
      ...Object.fromEntries(Object.keys(tool?.poetry?.extras ?? {}).map((name) => [name, []])),
      ...iniSection(setupCfg, 'options.extras_require'),
      ...project?.['optional-dependencies'],
    },
    tox: {
      // A line such as `py39: mock` is for some environments only.
      deps: toxTable?.deps ?? (toxSection.deps ?? []).filter((line) => !/^[\w!{},.\s-]+:(?!\/\/)/.test(line)),
      extras: toxTable?.extras ?? names(toxSection.extras),
      groups: toxTable?.dependency_groups ?? names(toxSection.dependency_groups),
    },
    pythonRange:
      project?.['requires-python'] ??
      text.parse(tool?.poetry?.dependencies.python) ??
      iniSection(setupCfg, 'options').python_requires?.[0] ??
      /python_requires\s*=\s*['"]([^'"]+)/.exec(setupPy)?.[1] ??
      /^python_version\s*=\s*['"]([\d.]+)/m.exec(pipfile)?.[1],
  };
}

/** A broken file counts as empty here: the installer will say what is wrong with it. */
function parseToml(source: string): Record<string, unknown> {
  try {
    return parse(source);
  } catch {
    return {};
  }
}

/** The lines of each value. Python's INI files continue a value on indented lines, which npm's parsers do not. */
function iniSection(source: string, name: string): Record<string, string[]> {
  const values = new Map<string, string[]>();
  let section: string | undefined;
  let lines: string[] = [];
  for (const line of source.split(/\r?\n/).map((whole) => whole.replace(/(^|\s)#.*|^\s*;.*/, ''))) {
    section = /^\[(.+)\]/.exec(line)?.[1] ?? section;
    if (section !== name || line.startsWith('[')) continue;
    const [, key, rest = line] = /^([\w.-]+)\s*[=:](.*)/.exec(line) ?? [];
    if (key) values.set(key, (lines = []));
    if (rest.trim()) lines.push(rest.trim());
  }
  return Object.fromEntries(values);
}

/** A guess, which costs little when wrong: pip only warns of an extra that does not exist. */
function extrasInSetupPy(source: string): string[] {
  if (!/extras_require/i.test(source)) return [];
  return [...source.matchAll(/['"]([\w-]+)['"]\s*(?::|\]\s*=)|\b(tests?|testing|dev)\s*=/g)].flatMap(
    ([, key, argument]) => key ?? argument ?? [],
  );
}

/** The requirements of a dependency group (PEP 735), with those of the groups that it includes. */
export function groupRequirements(pyproject: Pyproject, name: string, seen = new Set<string>()): string[] {
  if (seen.has(normalName(name))) return [];
  seen.add(normalName(name));
  const [, entries = []] =
    Object.entries(pyproject['dependency-groups']).find(([key]) => normalName(key) === normalName(name)) ??
    [];
  return entries.flatMap((entry) => {
    if (typeof entry === 'string') return [entry];
    const included = text.parse(anyTable.parse(entry)['include-group']);
    return included ? groupRequirements(pyproject, included, seen) : [];
  });
}

const normalName = (name: string) => name.toLowerCase().replace(/[-_.]+/g, '-');

export const isDjango = async ({ read }: Part) => /django/i.test(await read('manage.py'));
