// The fix with a fault in it, found from the commit alone.
import { oneLine, SetupError } from '@crewline/contracts';
import { changesOf, isFile, isTest, type Change } from './changes.ts';
import { mutate } from './mutation.ts';
import { diffArguments, git, gitBytes, type Fix } from './source-repository.ts';

/** In the order in which they are tried. */
export const breakKinds = ['unfixed', 'mutation', 'garbage'] as const;
export type BreakKind = (typeof breakKinds)[number];

export interface PlantedBreak {
  kind: BreakKind;
  description: string;
  tree: string;
}

const PROSE = /(^|\/)(docs?|examples?|\.[^/]+)\/|(^|\/)(\.[^/]*|[A-Z]+)$|\.(md|mdx|rst|txt|adoc)$/;
const CODE =
  /\.([cm]?[jt]sx?|vue|svelte|py|pyx|go|rs|java|kts?|scala|groovy|[ch](pp|xx)?|cc|cs|rb|php|swift|dart|exs?|lua|pl|sh|zig)$/;

type Planter = (fix: Fix, sources: Change[], tests: Change[]) => Promise<Omit<PlantedBreak, 'kind'> | null>;

const planters: Record<BreakKind, Planter> = {
  async unfixed(fix, sources, tests) {
    if (sources.length === 0 || !tests.some(isFile)) return null;
    const names = oneLine(sources.map(({ path }) => path).join(', '));
    return {
      description: `the commit's tests, with ${names} left unfixed`,
      tree: await treeWith(
        fix,
        sources.map(({ path, old: [mode, blob] }) => ({ path, mode, blob })),
      ),
    };
  },

  async mutation(fix, sources) {
    const found = [];
    for (const source of sources.filter(isFile)) {
      const mutation = mutate(await textOf(fix, source), await changedLines(fix, source));
      if (mutation) found.push({ source, ...mutation });
    }
    const [best] = found.sort((a, b) => a.distance - b.distance);
    if (!best) return null;
    return {
      description: `${best.source.path}:${best.line} has \`${oneLine(best.after)}\` for \`${oneLine(best.before)}\``,
      tree: await treeWithText(fix, best.source, best.text),
    };
  },

  async garbage(fix, sources, tests) {
    const source = [...sources, ...tests].find(isFile);
    if (!source) return null;
    return {
      description: `${source.path} begins with a line that does not parse`,
      tree: await treeWithText(fix, source, `) this is not code (\n${await textOf(fix, source)}`),
    };
  },
};

export async function plantBreak(fix: Fix, wanted?: BreakKind): Promise<PlantedBreak> {
  const changes = await changesOf(fix);
  const tests = changes.filter(isTest);
  const others = changes.filter((change) => !isTest(change) && !PROSE.test(change.path));
  const code = others.filter(({ path }) => CODE.test(path));
  for (const kind of wanted ? [wanted] : breakKinds) {
    const planted = await planters[kind](fix, code.length > 0 ? code : others, tests);
    if (planted) return { kind, ...planted };
  }
  throw new SetupError(
    `The commit changes nothing in which to plant ${wanted ? `the break "${wanted}"` : 'a break'}.`,
  );
}

/** Latin-1 keeps every byte, whatever the file's encoding. */
async function textOf({ root }: Fix, { blob }: Change): Promise<string> {
  return (await gitBytes(root, ['cat-file', 'blob', blob])).toString('latin1');
}

async function changedLines(fix: Fix, { path }: Change): Promise<number[]> {
  const patch = await git(fix.root, [...diffArguments(fix, fix.commit, '-U0'), '--', fix.prefix + path]);
  return [...patch.matchAll(/^@@ \S+ \+(\d+)(?:,(\d+))?/gm)].flatMap(([, first, count = '1']) =>
    Array.from({ length: Math.max(1, Number(count)) }, (_, offset) => Number(first) + offset),
  );
}

async function treeWithText(fix: Fix, source: Change, text: string): Promise<string> {
  const blob = await git(fix.root, ['hash-object', '-w', '--stdin'], Buffer.from(text, 'latin1'));
  return treeWith(fix, [{ ...source, blob }]);
}

/** The fix's tree with these entries. The copy's index is put back afterwards. */
async function treeWith(
  { root, prefix, parent, commit }: Fix,
  entries: Omit<Change, 'old'>[],
): Promise<string> {
  await git(root, ['read-tree', commit]);
  const input = entries.map(({ mode, blob, path }) => `${mode} ${blob}\t${prefix}${path}\0`).join('');
  await git(root, ['update-index', '-z', '--index-info'], input);
  const tree = await git(root, ['write-tree']);
  await git(root, ['read-tree', parent]);
  return tree;
}
