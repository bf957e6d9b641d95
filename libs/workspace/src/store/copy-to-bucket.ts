// Copies a data folder's files into a bucket, and changes none of them.
import { savedFolders, type JobState, type Stored } from '@crewline/pipeline';
import { constants, existsSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import pMap from 'p-map';
import { removeTrees } from '../disk.ts';
import type { BucketStore } from './bucket-store.ts';
import type { DataFolder } from './data-folder.ts';
import { jobKey } from './file-store.ts';
import { FolderSaves } from './folder-saves.ts';
import { JobCopy } from './job-copy.ts';
import { REQUESTS_AT_ONCE, type StoredObject } from './objects.ts';

async function copyObjects(from: DataFolder, to: BucketStore, objects: StoredObject[]): Promise<void> {
  const whole = objects.filter(({ key }) => !key.endsWith('.partial'));
  await pMap(whole, ({ key }) => to.objects.put(key, from.objects.open(key)), {
    concurrency: REQUESTS_AT_ONCE,
  });
}

export async function copyUploads(from: DataFolder, to: BucketStore): Promise<void> {
  await copyObjects(from, to, await from.objects.list('uploads'));
}

/** Returns what the job's state must name. Its archive in the bucket names that already. */
export async function copyJob(from: DataFolder, to: BucketStore, state: JobState): Promise<Stored> {
  const { id } = state;
  const [source, folder, disk] = [from.folder(id), to.folder(id), await to.diskId()];
  await removeTrees(folder.path);
  if (existsSync(source.path))
    await cp(source.path, folder.path, {
      recursive: true,
      mode: constants.COPYFILE_FICLONE,
      preserveTimestamps: true,
      verbatimSymlinks: true,
      filter: (path) => ![source.journal, source.result, source.cache.path].includes(path),
    });

  const folders: Stored['folders'] = {};
  for (const { lane, start } of savedFolders(state)) {
    const saves = new FolderSaves(to.objects, folder, lane);
    if (!existsSync(saves.checkout.folder)) continue;
    await saves.begin(start);
    await saves.saveAll();
    // The copy's files have lost their owner, so the next step makes the folder again.
    folders[lane] = { disk: null, save: saves.latest ?? null };
  }
  if (existsSync(source.journal))
    for (const lane of Object.keys(state.runs)) folders[lane] = { disk, save: null };
  const copy = new JobCopy(to.objects, folder);
  const stored = {
    packs: await copy.uploadPacks(async () => undefined),
    parts: await copy.uploadParts(['history', 'baseline'], undefined),
    folders,
  };

  const log = await from.objects.stat(jobKey(id, 'messages.jsonl'));
  await copyObjects(from, to, [...(await from.objects.list(jobKey(id, 'result'))), ...(log ? [log] : [])]);
  const archived = await from.archivedState(id);
  if (archived) await to.writeState({ ...archived, stored });
  await removeTrees(folder.path);
  return stored;
}
