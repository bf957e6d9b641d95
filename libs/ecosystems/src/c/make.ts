import type { Commands, Part } from '../ecosystem.ts';

interface Rule {
  needs: string[];
  recipe: string;
}

const SOURCE = /\.(c|cc|cpp|cxx|h|hpp)$/;
const COMPILER = /\$[({](CC|CXX)[)}]|\b(gcc|clang|g\+\+)\s/;
const OTHER_RUNNERS =
  /\b(npm|npx|pnpm|yarn|bun|pytest|py\.test|unittest|manage\.py|tox|nox|uv|poetry|cargo|mvnw?|gradlew?|docker|go\)? test)\b|node --test/i;

/** `hasSuite` says that the check runs tests, and is not just the build. */
export async function make(part: Part, hasOtherManifest: boolean): Promise<Commands & { hasSuite?: true }> {
  const name = ['GNUmakefile', 'makefile', 'Makefile'].find(part.has);
  if (!name) return {};
  const makefile = await part.read(name);
  const rules = readRules(makefile);
  const wraps = (goal: string) =>
    [...madeFor(goal, rules)].some((other) => OTHER_RUNNERS.test(rules.get(other)?.recipe ?? ''));
  const target = ['test', 'check', 'tests'].find((goal) => rules.has(goal));
  const suite = target && !wraps(target) && ({ check: suiteCommand(target, rules), hasSuite: true } as const);

  const compiles =
    part.allPaths.some((path) => SOURCE.test(path)) && (!hasOtherManifest || COMPILER.test(makefile));
  if (!compiles) {
    const hasOtherSuite = hasOtherManifest || part.paths.some((path) => /(^|\/)test_[^/]*\.py$/.test(path));
    return suite && !hasOtherSuite ? suite : {};
  }

  const first = [...rules.keys()].find((goal) => !goal.startsWith('.')) ?? '';
  const onlyBuilds = (goal: string) =>
    !wraps(goal) &&
    ![...madeFor(goal, rules)].some((other) => /^(help|usage|install|run|tests?|check)$/.test(other));
  const goal = ['all', 'build'].find((candidate) => rules.has(candidate) && onlyBuilds(candidate));
  const build = first !== 'clean' && onlyBuilds(first) ? 'make -k' : goal && `make -k ${goal}`;
  if (suite) return { ...suite, build, coversParts: true };
  return hasOtherManifest
    ? { build }
    : { check: build, coversParts: /\$[({]MAKE[)}]|\bmake\b/.test(makefile) };
}

function suiteCommand(target: string, rules: Map<string, Rule>): string {
  const lines = rules.get(target)?.recipe.trim().split('\n') ?? [];
  const [line = ''] = lines;
  const onlyCompiles =
    lines.length === 1 && !/[;&]/.test(line) && new RegExp(String.raw`-o *(\$@|${target})(\s|$)`).test(line);
  if (onlyCompiles) return `make -k ${target} && ./${target}`;
  // Without -B, a file or folder of the target's name would make the tests count as done.
  return `make -k ${rules.get('.PHONY')?.needs.includes(target) ? '' : '-B '}${target}`;
}

/** The goal, and all that is made on the way to it. */
function madeFor(goal: string, rules: Map<string, Rule>): Set<string> {
  const goals = new Set([goal]);
  for (const name of goals) for (const other of rules.get(name)?.needs ?? []) goals.add(other);
  return goals;
}

const RULE = /^([^\s#:=][^\n#:=]*)::?(?![:=])([^\n;]*)(.*(?:\n(?:\t.*|#.*|if.*|else.*|endif.*|(?=\n)))*)/gm;

/** The plain rules, in the order written. Asking make would run the project's code. */
function readRules(makefile: string): Map<string, Rule> {
  const rules = new Map<string, Rule>();
  const text = makefile.replaceAll('\r', '').replaceAll('\\\n', ' ');
  for (const [, names = '', needs = '', recipe = ''] of text.matchAll(RULE)) {
    for (const name of names.split(/\s+/).filter((word) => /^[^%]/.test(word))) {
      const earlier = rules.get(name) ?? { needs: [], recipe: '' };
      rules.set(name, {
        needs: [...earlier.needs, ...needs.split(/\s+/).filter(Boolean)],
        recipe: earlier.recipe + recipe.replaceAll(/^\s*#.*/gm, ''),
      });
    }
  }
  return rules;
}

/** The makefile with its earlier rules for the tests. They keep what they have come to need, such as new objects. */
export function restoreTestRules(makefile: string, earlier: string): string | null {
  const [now, before] = [readRules(makefile), readRules(earlier)];
  const changed = ['test', 'check', 'tests'].flatMap((goal) => {
    const [rule, old] = [now.get(goal), before.get(goal)];
    const isKept =
      rule?.recipe.trim() === old?.recipe.trim() && old?.needs.every((need) => rule?.needs.includes(need));
    // Of two recipes for one goal make takes the last.
    return old && !isKept
      ? `${goal}: ${old.needs.join(' ')}${old.recipe.trim() ? old.recipe : '\n\t@:'}\n`
      : [];
  });
  return changed.length > 0 ? `${makefile}\n\n${changed.join('')}` : null;
}
