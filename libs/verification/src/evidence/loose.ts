// Finds tests that fail on hollow code, and yet would take any answer.
import { blurSource, type Blurring } from '@crewline/ecosystems';
import { isSourceFile, type FileChange } from '@crewline/workspace';
import { posix } from 'node:path';
import { writtenIn } from '../authorship.ts';
import { isTestFile } from '../test-files.ts';
import type { Trial } from '../trial.ts';
import type { Claim } from './claims.ts';
import { reactionsTo } from './reactions.ts';
import { parsableWork, storeTexts } from './variants.ts';

/** A file with none of these, outside its imports, asserts nothing. */
const ASSERTION =
  /assert|expect|should|throw|raise|fail|error|exit|panic|reject|check|verify|equal|match|\bt\.\w+\(/i;
const IMPORTS = /^\s*(import\b|from \S+ import\b|(const|let|var) [^=\n]+= require\([^()]*\);?\s*$).*/gm;
const SLOW_SECONDS = 30;

/** Of these claims, those that assert nothing, or use a result and pass on any other of its type. */
export async function findLoose(trial: Trial, claims: Claim[], mayRun: boolean): Promise<Claim[]> {
  const { repository, base, commit } = trial;
  const files = new Map<string, string>();
  for (const { kind, path } of await repository.changes(base, commit))
    if (kind !== 'deleted' && isTestFile(path) && isSourceFile(path))
      files.set(path, await repository.text(commit, path));
  const withoutAssertions = new Map(
    [...files].filter(([, text]) => !ASSERTION.test(text.replace(IMPORTS, ''))),
  );
  const [isInFileWithout, isInFileWith] = [
    writtenIn(withoutAssertions),
    writtenIn(new Map([...files].filter(([path]) => !withoutAssertions.has(path)))),
  ];
  const fresh = claims.filter(({ by }) => by === 'coder' || by === 'tester');
  const assertNothing = fresh.filter(
    ({ test, isSingle }) => isSingle && isInFileWithout(test) && !isInFileWith(test),
  );

  const callers = [...files.keys()].map((path) => posix.basename(path));
  async function filterByReaction(
    reaction: 'passes' | 'fails',
    how: Blurring,
    among: Claim[],
  ): Promise<Claim[]> {
    const tree = among.length > 0 ? await blurred(trial, how, callers) : null;
    if (!tree) return [];
    const reactions = await reactionsTo(trial, tree, among, false);
    return among.filter((claim) => reactions.get(claim) === reaction);
  }
  const open = fresh.filter(
    (claim) =>
      mayRun &&
      !assertNothing.includes(claim) &&
      claim.run.seconds < SLOW_SECONDS &&
      !claim.run.command.includes('check-page'),
  );
  // A test that passes on both looks at effects, not at results.
  return [
    ...assertNothing,
    ...(await filterByReaction('fails', 'noValue', await filterByReaction('passes', 'otherValue', open))),
  ];
}

async function blurred(trial: Trial, how: Blurring, callers: string[]): Promise<string | null> {
  const texts = new Map<FileChange, string>();
  for await (const { file, text, earlier } of parsableWork(trial)) {
    const changed = await blurSource(file.path, text, earlier, how, callers);
    if (changed) texts.set(file, changed);
  }
  return texts.size > 0 ? trial.repository.overlay(trial.commit, await storeTexts(trial, texts)) : null;
}
