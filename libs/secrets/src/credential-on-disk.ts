import { lstat, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { MAX_SEARCHED_BYTES, whyCredential } from './credential-files.ts';

export function credentialIn(folder: string, path: string): Promise<string | null> {
  return whyCredential(path, async () => {
    const stats = await lstat(join(folder, path));
    return stats.isFile() && stats.size <= MAX_SEARCHED_BYTES ? readFile(join(folder, path)) : null;
  });
}
