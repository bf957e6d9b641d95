import { findSecrets, MAX_SEARCHED_BYTES, SecretMask, type Secret } from '@crewline/secrets';
import { LRUCache } from 'lru-cache';
import { readFile } from 'node:fs/promises';
import { setImmediate } from 'node:timers/promises';
import { nullIfMissing, writeAtomically } from './disk.ts';
import { pastSecrets } from './history/past-secrets.ts';
import type { JobFolder } from './job-folder.ts';

const NO_SECRETS = new SecretMask([], '');

const masks = new LRUCache<string, SecretMask>({ max: 64 });

/**
 * Hides the secrets in the code that a job began from, and in its history. Only executors know them, so all text
 * that a step takes from the project passes through this before it is committed.
 */
export async function secretMaskFor(folder: JobFolder, base: string | null): Promise<SecretMask> {
  if (!base) return NO_SECRETS;
  // Two jobs may begin from one commit with different histories.
  const key = `${folder.path} ${base}`;
  const mask =
    masks.get(key) ??
    new SecretMask((await stored(folder.secretsIn(base))) ?? (await search(folder, base)), base);
  masks.set(key, mask);
  return mask;
}

async function stored(file: string): Promise<Secret[] | null> {
  const json = await readFile(file, 'utf8').catch(nullIfMissing);
  return json === null ? null : (JSON.parse(json) as Secret[]);
}

async function search(folder: JobFolder, base: string): Promise<Secret[]> {
  const { repository } = folder;
  const files = (await repository.files(base)).filter(({ size }) => size > 0 && size <= MAX_SEARCHED_BYTES);
  const found: Secret[][] = [await pastSecrets(folder, base)];
  for await (const [{ path }, bytes] of repository.contents(files)) {
    found.push(await findSecrets(path, bytes));
    // A large project takes seconds, in which other steps must keep their locks.
    await setImmediate();
  }
  await writeAtomically(folder.secretsIn(base), JSON.stringify(found.flat()));
  return found.flat();
}
