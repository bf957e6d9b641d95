// Until its last two writes the data folder is still the store, so a move that is cut short can be run again.
import { SetupError } from '@crewline/contracts';
import { Change } from '@crewline/pipeline';
import { copyJob, copyUploads, type BucketStore, type DataFolder } from '@crewline/workspace';
import type { Redis } from 'ioredis';
import { keys } from './keys.ts';
import { Pairing } from './pairing.ts';

/** Copies all jobs and uploads, and pairs Redis with the bucket. Returns the jobs' ids, or null if it was done before. */
export async function moveToBucket(
  redis: Redis,
  folder: DataFolder,
  bucket: BucketStore,
  onJob: (id: string) => void,
): Promise<string[] | null> {
  const pairing = new Pairing(redis, folder);
  const [bucketId, redisId] = await Promise.all([bucket.id(), redis.get(keys.storeId)]);
  if (bucketId && bucketId !== redisId)
    throw new SetupError(
      `${bucket.location} belongs to another Redis. Give CREWLINE_STORE_URL an empty prefix.`,
    );
  if (bucketId && bucketId !== (await folder.id())) return null;
  const problem = await pairing.check();
  if (problem) throw new SetupError(`${problem.message} The data folder is set to ${folder.location}.`);
  if (await pairing.whatIsInUse())
    throw new SetupError('Services are working with this data folder. Stop them all first.');
  await Promise.all([pairing.markFormat(), bucket.markFormat()]);

  const moved = [];
  for (const id of await folder.jobIds()) {
    const job = await pairing.jobs.load(id);
    const state = job?.state ?? (await folder.archivedState(id));
    if (!state) continue;
    const stored = await copyJob(folder, bucket, state);
    if (job) await pairing.jobs.update(job, (before) => new Change({ ...before, stored }, before.updatedAt));
    moved.push(id);
    onJob(id);
  }
  await copyUploads(folder, bucket);
  const id = await folder.id();
  if (!id) throw new SetupError(`${folder.location} cannot be written.`);
  await bucket.setId(id);
  // A service that is started on the folder from now on is refused.
  await folder.objects.remove('store-id');
  return moved;
}
