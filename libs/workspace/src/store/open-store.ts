import { join } from 'node:path';
import { BucketStore, copiesIn } from './bucket-store.ts';
import { checkDataFormat, DataFolder } from './data-folder.ts';
import type { FileStore } from './file-store.ts';

interface StoreSettings {
  CREWLINE_DATA_DIR: string;
  CREWLINE_STORE_URL?: string | undefined;
  environment: Record<string, string | undefined>;
}

export async function openStore(settings: StoreSettings): Promise<FileStore> {
  const { CREWLINE_DATA_DIR: dataFolder, CREWLINE_STORE_URL: url, environment } = settings;
  checkDataFormat(dataFolder);
  if (!url) return new DataFolder(dataFolder);
  const { Bucket } = await import('./bucket.ts');
  return new BucketStore(
    url,
    new Bucket(url, environment, join(copiesIn(dataFolder), 'downloads')),
    dataFolder,
  );
}
