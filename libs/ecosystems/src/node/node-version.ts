// Which version of Node a project wants.
import semver from 'semver';
import type { Part } from '../ecosystem.ts';
import type { PackageJson } from './package-json.ts';
import type { PackageManager } from './package-manager.ts';

/** A Node to use in place of the machine's. The ranges are semver's own text, never the project's. */
export interface WantedNode {
  range: string;
  major: number;
  /** The part of `range` within `major`. */
  download: string;
  source: string;
}

/** From Node 4 on, every second major version has the next name. */
const LTS_NAMES = 'argon boron carbon dubnium erbium fermium gallium hydrogen iron jod krypton'.split(' ');
const MAJORS = Array.from({ length: 60 }, (_, index) => index + 4);

/** The managers that do not start on every Node that Crewline runs on. */
const NEEDED_BY_MANAGER: Record<string, string> = { 'pnpm 11': '>=22.13', 'npm 12': '>=22.22.2' };

/** Nothing, if the machine's will do. Commands get the Node that runs Crewline. */
export async function wantedNode(
  part: Part,
  manifest: PackageJson,
  manager?: PackageManager,
  machineVersion = process.versions.node,
): Promise<WantedNode | undefined> {
  const read = async (path: string) => (await part.read(path)).replace(/#.*/g, '').trim();
  const managerName = `${manager?.name} ${manager?.major}`;
  const constraints = Object.entries({
    '.nvmrc': await read('.nvmrc'),
    '.node-version': await read('.node-version'),
    '.tool-versions': /^node(?:js)?\s+(\S+)/m.exec(await read('.tool-versions'))?.[1],
    'volta.node': manifest.volta.node,
    'devEngines.runtime': manifest.devEngines?.runtime.find(({ name }) => name === 'node')?.version,
    'engines.node': manifest.engines.node,
    [managerName]: NEEDED_BY_MANAGER[managerName],
  }).flatMap(([source, text]) => {
    const range = text && rangeOf(text);
    return range ? [{ source, range }] : [];
  });

  // A later constraint narrows the earlier ones, unless it contradicts them.
  let range = '*';
  let source;
  for (const constraint of constraints) {
    range = intersection(range, constraint.range) || range;
    if (!semver.satisfies(machineVersion, range)) source ??= constraint.source;
  }
  if (!source) return undefined;

  // The nearest version with long-term support is the likeliest to exist and to work here.
  const distance = (major: number) => Math.abs(major - semver.major(machineVersion)) + (major % 2) * 100;
  const major = MAJORS.toSorted((a, b) => distance(a) - distance(b)).find((one) =>
    intersection(range, `${one}`),
  );
  return major ? { range, source, major, download: intersection(range, `${major}`) } : undefined;
}

/** Null for a name that moves, such as `lts/*`. */
function rangeOf(text: string): string | null {
  const index = LTS_NAMES.indexOf(text.toLowerCase().replace(/^lts\//, ''));
  return semver.validRange(index < 0 ? text : `${4 + 2 * index}`);
}

/** Empty if no version is in both. */
function intersection(first: string, second: string): string {
  return first
    .split('||')
    .flatMap((a) => second.split('||').map((b) => semver.validRange(`${a} ${b}`) ?? ''))
    .filter((range) => range && semver.minVersion(range))
    .join('||');
}
