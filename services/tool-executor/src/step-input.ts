import type { Policy } from '@crewline/contracts';
import type { BuildState, JobState } from '@crewline/pipeline';
import type { JobStore, Redis, StepContext } from '@crewline/runtime';
import type { Sandbox } from '@crewline/sandbox';
import type { SecretMask } from '@crewline/secrets';
import type { Settings } from '@crewline/settings';
import type { McpServers } from '@crewline/tools';
import { lock, type FileStore, type JobFolder } from '@crewline/workspace';
import { readdir } from 'node:fs/promises';
import { dirname } from 'node:path';

export interface Services {
  files: FileStore;
  /** With a bucket: the id of this machine's disk. */
  disk: string | undefined;
  jobs: Pick<JobStore, 'history' | 'load'>;
  redis: Redis;
  sandbox: Sandbox;
  policy: Policy;
  /** For each access key's cache. */
  cacheBytes: number;
  /** For each run of the final checks. */
  mutantSeconds: number;
  mcp: McpServers;
  /** For the git hosts and their tokens. */
  settings: Settings;
  /** Looked up at every step, so that a folder which the operator takes away is out of reach at once. */
  mountedPath: (owner: string, name: string) => string | undefined;
}

/** What a step works with: its job, and the services that it names. Its lane's lock is held, and its state was read after that. */
export type StepInput<Uses extends keyof Services = never, State extends JobState = JobState> = Pick<
  Services,
  Uses
> &
  Omit<StepContext, 'state'> & {
    state: State;
    folder: JobFolder;
    secrets: SecretMask;
    /** Says that a call may change the lane's folder: this file alone, or with null anything. */
    noteChange: (path: string | null) => void;
  };

export type BuildInput<Uses extends keyof Services = never> = StepInput<Uses, BuildState>;

/** Steps that a cancel aborted may still be on their way out of their folders. */
export async function waitForOtherLanes({ step, folder, signal }: StepInput): Promise<void> {
  const lanes = (await readdir(dirname(folder.lockFile(step.lane)))).filter((lane) => lane !== step.lane);
  for (const lane of lanes) (await lock(folder.lockFile(lane), signal))[Symbol.dispose]();
}
