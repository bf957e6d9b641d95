// Which commits and tags of a branch are sent.
import type { Tag } from './history.ts';

export interface Commit {
  id: string;
  /** Of the folder that is sent. */
  tree: string;
  parents: string[];
}

export interface Graph {
  /** The head comes first, and each commit before its parents. */
  commits: Commit[];
  /** The nearest to the head come first. */
  tags: (Tag & { commit: string })[];
}

/** Only the commits that change the tree, as `git log FOLDER` shows them. A tag moves to the last change before it. */
export function changesOnly({ commits, tags }: Graph, emptyTree: string): Graph {
  const standIns = new Map<string, Commit>();
  for (const { id, tree, parents: all } of commits.toReversed()) {
    const parents = [...new Set(all.flatMap((parent) => standIns.get(parent) ?? []))];
    if (parents.length === 0 && tree === emptyTree) continue;
    const same = parents.find((parent) => parent.tree === tree);
    standIns.set(id, same ?? { id, tree, parents: parents.map((parent) => parent.id) });
  }
  const head = standIns.get(commits[0]?.id ?? '');
  const own = commits.flatMap(({ id }) => (standIns.get(id)?.id === id ? (standIns.get(id) ?? []) : []));
  const moved = tags.map((tag) => ({ ...tag, commit: standIns.get(tag.commit)?.id ?? '' }));
  return reachable({ commits: own, tags: moved }, head?.id ?? '');
}

/** About the latest `count` commits. `shallow` names those that have lost their parents, which git cuts all or none. */
export function latest({ commits, tags }: Graph, count: number): Graph & { shallow: string[] } {
  const reached = new Set([commits[0]?.id]);
  const [kept, shallow]: [Commit[], string[]] = [[], []];
  for (const commit of commits) {
    if (!reached.has(commit.id)) continue;
    const isCut = reached.size + commit.parents.filter((parent) => !reached.has(parent)).length > count;
    if (isCut) shallow.push(commit.id);
    else for (const parent of commit.parents) reached.add(parent);
    kept.push(isCut ? { ...commit, parents: [] } : commit);
  }
  return { commits: kept, tags: tags.filter(({ commit }) => reached.has(commit)), shallow };
}

/** Puts the nearest tag's commit beneath a history that was cut above it, so that versions can still be told. */
export function withNearestTag(cut: Graph, whole: Graph): Graph | null {
  const tagged = whole.commits.find(({ id }) => id === whole.tags[0]?.commit);
  if (!tagged || cut.tags.length > 0) return null;
  const joined = cut.commits.map((commit) =>
    commit.parents.length > 0 ? commit : { ...commit, parents: [tagged.id] },
  );
  return {
    commits: [...joined, { ...tagged, parents: [] }],
    tags: whole.tags.filter(({ commit }) => commit === tagged.id),
  };
}

function reachable({ commits, tags }: Graph, head: string): Graph {
  const reached = new Set([head]);
  for (const { id, parents } of commits)
    if (reached.has(id)) for (const parent of parents) reached.add(parent);
  return {
    commits: commits.filter(({ id }) => reached.has(id)),
    tags: tags.filter(({ commit }) => reached.has(commit)),
  };
}
