import { plural, SetupError } from '@crewline/contracts';
import { loadSettings } from '@crewline/settings';
import { BucketStore, DataFolder } from '@crewline/workspace';
import type { Command } from 'commander';
import { withStores } from '../open-stores.ts';
import { note, print } from '../terminal/output.ts';
import { addCommand, exitWith } from './declare.ts';

async function moveStore(): Promise<void> {
  const settings = loadSettings();
  const { CREWLINE_DATA_DIR: dataFolder, CREWLINE_STORE_URL: url } = settings;
  const moved = await withStores(settings, async ({ redis, files }, { moveToBucket }) => {
    if (!(files instanceof BucketStore))
      throw new SetupError('Set CREWLINE_STORE_URL to the bucket, as in s3://BUCKET/PREFIX.');
    return moveToBucket(redis, new DataFolder(dataFolder), files, (id) => note(`Copied ${id}.`));
  });
  print(
    moved
      ? `Copied ${plural(moved.length, 'job')} to ${url}, which is now the store. Give every gateway and tool executor CREWLINE_STORE_URL.\nNothing in ${dataFolder} was removed. Of its jobs/ and uploads/, only jobs/*/journal is still used.`
      : `${url} is the store already.`,
  );
}

export function addMoveStoreCommand(program: Command): void {
  addCommand(
    program,
    'move-store',
    'copy the data folder into the bucket of CREWLINE_STORE_URL, with all services stopped',
    'move-store',
  ).action(exitWith(moveStore));
}
