// Makes commits again with other trees or parents. The same input gives the same ids.
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { EMPTY_TREE } from '../git.ts';
import type { Commit, Graph } from './commit-graph.ts';
import type { DraftRepository } from './draft-repository.ts';
import type { Refs } from './history.ts';

const BRANCH = 'refs/rewritten';
const NOBODY = 'Crewline <crewline@localhost> 0 +0000';

/** A commit's or a tag's header, fixed where git once stored what it now refuses. */
function person(text: string, role: string): string {
  const line = new RegExp(`^${role} (.*)`, 'm').exec(text.split('\n\n', 1)[0] ?? '')?.[1] ?? '';
  const [, name = '', address, time, zone = '+0000'] =
    /^([^<>]*?) ?<([^<>]*)>.*? (\d+)(?: ([+-](?:0\d|1[0-3])\d\d)$)?/.exec(line) ?? [];
  return `${role} ${time ? `${name} <${address}> ${time} ${zone}` : NOBODY}`;
}

const data = (text: string) => `data ${text.length}\n${text}`;
const quoted = (path: string) =>
  `"${[...Buffer.from(path)].map((byte) => `\\${byte.toString(8).padStart(3, '0')}`).join('')}"`;

/**
 * Returns the new id of each commit. They come head first, each with its text as git stores it, and lose the
 * paths in `without`. A parent that is not among them stays as it is.
 */
export async function rewriteCommits(
  repository: DraftRepository,
  commits: (Commit & { text: string })[],
  without: string[] = [],
): Promise<Map<string, string>> {
  const marks = new Map(commits.map(({ id }, index) => [id, `:${index + 1}`]));
  const deletions = without.map((path) => `D ${quoted(path)}`);
  const stream = commits
    .toReversed()
    .flatMap(({ id, tree, parents, text }) => [
      `reset ${BRANCH}`,
      `commit ${BRANCH}`,
      `mark ${marks.get(id)}`,
      person(text, 'author'),
      person(text, 'committer'),
      data(text.slice(text.indexOf('\n\n') + 2)),
      ...parents.map((parent, index) => `${index === 0 ? 'from' : 'merge'} ${marks.get(parent) ?? parent}`),
      tree === EMPTY_TREE ? 'deleteall' : `M 040000 ${tree} ""`,
      ...deletions,
      '',
    ]);
  const questions = [...marks.values()].map((mark) => `get-mark ${mark}`);
  const input = Buffer.from([...stream, ...questions, ''].join('\n'), 'latin1');
  const ids = await repository.lines(
    ['-c', 'fastimport.unpackLimit=0', 'fast-import', '--quiet', '--force'],
    input,
  );
  await rm(join(repository.path, BRANCH), { force: true });
  return new Map(commits.map(({ id }, index) => [id, ids[index] ?? '']));
}

/** A tag keeps its name, its maker and its date. Its message may be about files that are not sent. */
export async function rewriteGraph(
  repository: DraftRepository,
  graph: Graph,
  without: string[],
): Promise<Refs> {
  const texts = await repository.texts([...graph.commits, ...graph.tags].map(({ id }) => id));
  const commits = graph.commits.map((commit) => ({ ...commit, text: texts.get(commit.id) ?? '' }));
  const ids = await rewriteCommits(repository, commits, without);

  const isAnnotated = (id: string) => texts.get(id)?.startsWith('object ');
  const stream = graph.tags.flatMap(({ name, id, commit }) => {
    const [bytes, from] = [Buffer.from(name).toString('latin1'), `from ${ids.get(commit)}`];
    return isAnnotated(id)
      ? [`tag ${bytes}`, from, person(texts.get(id) ?? '', 'tagger'), data(`${bytes}\n`)]
      : [`reset refs/tags/${bytes}`, from, ''];
  });
  await repository.bytes(
    ['fast-import', '--quiet', '--force'],
    Buffer.from([...stream, 'done\n'].join('\n'), 'latin1'),
  );
  const made = await repository.describe(graph.tags.map(({ name }) => `refs/tags/${name}`));
  await rm(join(repository.path, 'refs/tags'), { recursive: true, force: true });
  return {
    head: ids.get(commits[0]?.id ?? '') ?? '',
    tags: graph.tags.map(({ name }, index) => ({ name, id: made[index]?.id ?? '' })),
    shallow: [],
  };
}
