// Which of a project's extras, groups and requirements files its tests need.
import { posix } from 'node:path';
import type { Part } from '../ecosystem.ts';
import { groupRequirements, type Manifests } from './manifests.ts';

export interface TestNeeds {
  extras: string[];
  groups: string[];
  /** The requirements files to run the project, and those that only its tests need. */
  files: string[];
  testFiles: string[];
  /** What tox names beyond these. */
  packages: string[];
}

const FOR_RUNNING = /^(|base|common|main|prod|production|default)$/;
export const FOR_TESTS = /^(unit[-_]?)?test(s|ing)?$/;
const FOR_DEVELOPMENT = /^(dev|devel|develop|development|local|ci)$/;

/** `requirements/tests.txt`, `test-requirements.txt` and `tests/requirements.txt` are all for "tests". */
function purposeOf(path: string): string | undefined {
  const match =
    /^requirements(?:[-_./](\w+))?\.txt$/.exec(path) ??
    /^(\w+)[-_/]requirements\.txt$/.exec(path) ??
    /^requirements\/requirements(?:[-_](\w+))?\.txt$/.exec(path);
  return match ? (match[1] ?? '').replace('requirements', '') : undefined;
}

export async function findTestNeeds(part: Part, { pyproject, extras, tox }: Manifests): Promise<TestNeeds> {
  const filesFor = (purpose: RegExp) =>
    part.allPaths.filter((path) => purpose.test(purposeOf(path) ?? '?') && !/^(?!test|req)\w+\//.test(path));
  const named = (purpose: RegExp) => ({
    extras: Object.keys(extras).filter((name) => purpose.test(name)),
    groups: Object.keys(pyproject['dependency-groups']).filter((name) => purpose.test(name)),
    testFiles: filesFor(purpose),
  });
  const toxDeps = tox.deps.map((line) => line.replace(/\{tox(inidir|_root)\}(\/|\{\/\})/, ''));
  const toxFiles = toxDeps
    .flatMap((line) => /^-r\s*(\S+)$/.exec(line)?.[1] ?? [])
    .map((path) => posix.normalize(path))
    .filter((path) => part.allPaths.includes(path));
  const toxExtras = toxDeps.flatMap(
    (line) => /^(?:-e\s*)?\.\[(.+)\]$/.exec(line)?.[1]?.split(/\s*,\s*/) ?? [],
  );

  const forTests = named(FOR_TESTS);
  const needs = {
    extras: [...forTests.extras, ...tox.extras, ...toxExtras],
    groups: [...forTests.groups, ...tox.groups.filter((name) => name in pyproject['dependency-groups'])],
    testFiles: [...forTests.testFiles, ...toxFiles],
  };
  const packages = toxDeps.filter((line) => /^\w[^{}]*$/.test(line));
  // What is meant for development is large, and often cannot be installed, so it is the second choice.
  if (Object.values(needs).flat().length === 0) Object.assign(needs, named(FOR_DEVELOPMENT));
  else if (needs.extras.length + needs.testFiles.length === 0) {
    const listsPytest = (group: string) =>
      groupRequirements(pyproject, group).some((line) => line.startsWith('pytest'));
    if (!needs.groups.some(listsPytest))
      needs.groups.push(...named(FOR_DEVELOPMENT).groups.filter(listsPytest));
  }

  const files = filesFor(FOR_RUNNING).toSorted((a, b) => a.length - b.length);
  const valid = (names: string[]) => [...new Set(names)].filter((name) => /^\w[\w.-]*$/.test(name));
  const running = files.filter((path) => !/prod/.test(path) || files.length === 1);
  return {
    extras: valid(needs.extras),
    groups: valid(needs.groups),
    files: running,
    testFiles: [...new Set(needs.testFiles)].filter((path) => !running.includes(path)),
    packages,
  };
}

/** The files, with all that they take in through `-r` and `-c`, and the text of each. */
export async function withIncludedFiles(part: Part, paths: string[]): Promise<Map<string, string>> {
  const files = new Map<string, string>();
  const queue = [...paths];
  for (const path of queue) {
    if (files.has(path)) continue;
    const source = await part.read(path);
    files.set(path, source);
    for (const [, other = ''] of source.matchAll(/^\s*(?:-[rc]|--requirement|--constraint)[\s=]*(\S+)/gm)) {
      const included = posix.join(posix.dirname(path), other);
      if (part.allPaths.includes(included)) queue.push(included);
    }
  }
  return files;
}
