import type { JobStore, Redis, StepContext } from '@crewline/runtime';
import type { Sandbox } from '@crewline/sandbox';
import type { SecretMask } from '@crewline/secrets';
import type { Settings } from '@crewline/settings';
import { lock, type JobFolder } from '@crewline/workspace';
import { readdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { McpServers } from './mcp/servers.ts';

export interface Executor {
  settings: Settings;
  dataFolder: string;
  mcp: McpServers;
  sandbox: Sandbox;
  redis: Redis;
  store: JobStore;
}

/** All that one step works with. Its lane's lock is held, and its state was read after that. */
export interface Chore extends Executor, StepContext {
  folder: JobFolder;
  secrets: SecretMask;
}

/** Steps that a cancel aborted may still be on their way out of their folders. */
export async function outwaitOtherLanes({ step, folder, signal }: Chore): Promise<void> {
  const lanes = (await readdir(dirname(folder.lockFile(step.lane)))).filter((lane) => lane !== step.lane);
  for (const lane of lanes) (await lock(folder.lockFile(lane), signal))[Symbol.dispose]();
}
