// The files that a real commit changed.
import { diffArguments, git, type Fix } from './source-repository.ts';

const TEST =
  /(^|\/)(tests?|testing|__tests__|__snapshots__|specs?|e2e|testdata|fixtures)\/|(^|\/)(tests?[._-]|conftest\.)[^/]*$|([._-](tests?|spec)|Tests?)\.[^/]+$/;

export interface Change {
  path: string;
  /** Modes and blobs, which are all zeros where there is no file. */
  old: [string, string];
  mode: string;
  blob: string;
}

export const isFile = ({ mode }: Change) => mode.startsWith('100');
export const isTest = ({ path }: Change) => TEST.test(path);

export async function changesOf(fix: Fix): Promise<Change[]> {
  const raw = await git(fix.root, diffArguments(fix, fix.commit, '-z'));
  return [...raw.matchAll(/:(\d+) (\d+) (\w+) (\w+) \w\0([^\0]+)\0/g)].map(
    ([, oldMode = '', mode = '', oldBlob = '', blob = '', path = '']): Change => ({
      path,
      old: [oldMode, oldBlob],
      mode,
      blob,
    }),
  );
}
