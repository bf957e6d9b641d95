// Git LFS, by its batch API. Its program is not used, since a repository's own settings could send that to any host.
import { errorMessage, limits, oneLine } from '@crewline/contracts';
import { proxiedFetch } from '@crewline/programs/connections';
import { writeAtomically, type Repository, type TreeFile } from '@crewline/workspace';
import { createHash } from 'node:crypto';
import { createReadStream, existsSync } from 'node:fs';
import { readFile, realpath, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import * as z from 'zod';
import type { Mirror } from './mirror.ts';
import { webUrlOf } from './reach.ts';
import { basicAuth, loginFor } from './remote-git.ts';
import { withTimeout } from './timeout.ts';

interface Pointer {
  path: string;
  oid: string;
  size: number;
}

const POINTER = /^version https:\/\/git-lfs\.github\.com\/spec\/v1\noid sha256:([0-9a-f]{64})\nsize (\d+)\n$/;
const MEDIA_TYPE = 'application/vnd.git-lfs+json';
const BATCH = 100;
const TIMEOUT_MS = limits.repositorySeconds * 1000;

const batchSchema = z.object({
  objects: z.array(
    z.object({
      oid: z.string(),
      actions: z
        .object({
          download: z.object({ href: z.string(), header: z.record(z.string(), z.string()).nullish() }),
        })
        .nullish(),
    }),
  ),
});
type Download = { href: string; header?: Record<string, string> | null | undefined };

export async function pointersAmong(repository: Repository, files: TreeFile[]): Promise<Pointer[]> {
  const pointers = [];
  const candidates = files.filter(({ mode, size }) => mode.startsWith('100') && size > 120 && size < 150);
  for await (const [{ path }, bytes] of repository.contents(candidates)) {
    const [, oid, size] = POINTER.exec(bytes.toString()) ?? [];
    if (oid) pointers.push({ path, oid, size: Number(size) });
  }
  return pointers;
}

/** Puts each file's content in the place of its pointer, while `room` lasts. Returns those that stay pointers. */
export async function fillLargeFiles(mirror: Mirror, pointers: Pointer[], folder: string, room: number) {
  const missing: (Pointer & { reason: string })[] = [];
  const stored = ({ oid }: Pointer) => join(mirror.folder, 'lfs', oid);
  for (let at = 0; at < pointers.length; at += BATCH) {
    const batch = pointers.slice(at, at + BATCH);
    let downloads: Promise<Map<string, Download | undefined>> | undefined;
    for (const pointer of batch) {
      try {
        const target = join(folder, pointer.path);
        if (pointer.size > room) throw new Error('the project would be over its limit');
        if ((await realpath(target)) !== target) throw new Error('its path leads through a link');
        if (!existsSync(stored(pointer))) {
          const content = mirror.remote.url.startsWith('file:')
            ? fromFolder(mirror, pointer)
            : await download(mirror, (await (downloads ??= askFor(mirror, batch))).get(pointer.oid));
          await writeAtomically(stored(pointer), checked(content, pointer));
        }
        await writeFile(target, await readFile(stored(pointer)));
        room -= pointer.size;
      } catch (error) {
        mirror.signal?.throwIfAborted();
        missing.push({
          ...pointer,
          reason: `only its Git LFS pointer is there, since ${oneLine(errorMessage(error))}`,
        });
      }
    }
  }
  return missing;
}

function fromFolder({ remote }: Mirror, { oid }: Pointer): AsyncIterable<Uint8Array> {
  const path = ['', '.git']
    .map((part) =>
      join(fileURLToPath(remote.url), part, 'lfs/objects', oid.slice(0, 2), oid.slice(2, 4), oid),
    )
    .find((one) => existsSync(one));
  if (!path) throw new Error('the repository lacks it');
  return createReadStream(path);
}

async function askFor(mirror: Mirror, pointers: Pointer[]) {
  const url = webUrlOf(mirror.remote.url).replace(/(\.git)?\/*$/, '.git');
  const login = await loginFor(mirror.remote, url);
  const response = await proxiedFetch(`${url}/info/lfs/objects/batch`, {
    method: 'POST',
    headers: {
      accept: MEDIA_TYPE,
      'content-type': MEDIA_TYPE,
      ...(login && { authorization: basicAuth(login) }),
    },
    body: JSON.stringify({
      operation: 'download',
      objects: pointers.map(({ oid, size }) => ({ oid, size })),
    }),
    redirect: 'error',
    signal: withTimeout(TIMEOUT_MS, mirror.signal),
  });
  if (!response.ok) throw new Error(`its server answered ${response.status}`);
  const { objects } = batchSchema.parse(await response.json());
  return new Map(objects.map(({ oid, actions }) => [oid, actions?.download]));
}

async function download(mirror: Mirror, from: Download | undefined): Promise<AsyncIterable<Uint8Array>> {
  if (!from) throw new Error('its server lacks it');
  const response = await proxiedFetch(from.href, {
    headers: from.header ?? {},
    signal: withTimeout(TIMEOUT_MS, mirror.signal),
  });
  if (!response.ok || !response.body) throw new Error(`its server answered ${response.status}`);
  return response.body;
}

async function* checked(content: AsyncIterable<Uint8Array>, { oid, size }: Pointer) {
  const hash = createHash('sha256');
  let left = size;
  for await (const chunk of content) {
    if ((left -= chunk.length) < 0) break;
    hash.update(chunk);
    yield chunk;
  }
  if (hash.digest('hex') !== oid) throw new Error('what its server sent is not that file');
}
