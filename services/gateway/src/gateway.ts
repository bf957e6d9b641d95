import type { BuildState, ConversationState } from '@crewline/pipeline';
import type { DeltaFeed, LiveLog, Pairing, Redis, StepQueues } from '@crewline/runtime';
import type { Definitions, Settings } from '@crewline/settings';
import type { FileStore } from '@crewline/workspace';
import type { Jobs } from './jobs.ts';
import type { Resource } from './resource.ts';

/** What routes work with. None of it is state of the gateway's own, so any number of gateways can run. */
export interface Gateway {
  settings: Settings;
  redis: Redis;
  queues: StepQueues;
  pairing: Pairing;
  definitions: Definitions;
  jobs: Jobs<BuildState>;
  conversations: Jobs<ConversationState>;
  live: LiveLog;
  deltas: DeltaFeed;
  files: FileStore;
  stopping: AbortSignal;
}

export function storeOf({ jobs, conversations }: Gateway, resource: Resource): Jobs {
  return resource === jobs.resource ? jobs : conversations;
}
