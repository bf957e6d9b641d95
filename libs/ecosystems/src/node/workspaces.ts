import { posix } from 'node:path';
import picomatch from 'picomatch';
import { parse as parseYaml } from 'yaml';
import * as z from 'zod';
import type { Part } from '../ecosystem.ts';
import { dependenciesOf, parsePackageJson, type PackageJson } from './package-json.ts';

export interface Member {
  folder: string;
  manifest: PackageJson;
}

const pnpmWorkspaceSchema = z.looseObject({ packages: z.array(z.string()).optional().catch(undefined) });

export async function readPnpmWorkspace({ read }: Part): Promise<z.infer<typeof pnpmWorkspaceSchema>> {
  const source = await read('pnpm-workspace.yaml');
  try {
    return pnpmWorkspaceSchema.parse(parseYaml(source, { logLevel: 'error' }));
  } catch {
    return {};
  }
}

/** The packages of a workspace, each after those that it depends on. */
export async function readMembers(part: Part, root: PackageJson): Promise<Member[]> {
  const globs = (await readPnpmWorkspace(part)).packages ?? root.workspaces;
  const matcher = (patterns: string[]) => picomatch(patterns.map((glob) => posix.join(glob, 'package.json')));
  const isListed = matcher(globs.filter((glob) => !glob.startsWith('!')));
  const isExcluded = matcher(globs.flatMap((glob) => (glob.startsWith('!') ? glob.slice(1) : [])));
  const members: Member[] = [];
  for (const path of part.allPaths.filter((candidate) => candidate.endsWith('/package.json'))) {
    if (!isListed(path) || isExcluded(path) || /(^|\/)node_modules\//.test(path)) continue;
    members.push({ folder: posix.dirname(path), manifest: parsePackageJson(await part.read(path)) });
  }
  return inDependencyOrder(members);
}

function inDependencyOrder(members: Member[]): Member[] {
  const byName = new Map(members.map((member) => [member.manifest.name, member]));
  const seen = new Set<Member>();
  const visit = (member: Member | undefined): Member[] => {
    if (!member || seen.has(member)) return [];
    seen.add(member);
    return [
      ...Object.keys(dependenciesOf(member.manifest)).flatMap((name) => visit(byName.get(name))),
      member,
    ];
  };
  return members.flatMap(visit);
}
