import type { JobStatus } from '@crewline/contracts';

/** A list of ids: the jobs with one status, all jobs (null), the conversations, or the jobs that follow a first one. */
export type ListFilter = JobStatus | null | 'conversations' | `after-${string}`;

/** One hash tag for every key keeps our scripts valid in cluster mode. */
export const PREFIX = '{crewline}';

export const keys = {
  /** A hash: `revision`, `commits`, and one field of JSON for each property of the job's state. */
  job: (id: string) => `${PREFIX}:job:${id}`,
  history: (jobId: string, runId: string) => `${PREFIX}:history:${jobId}:${runId}`,
  /** A hash of the pictures that its histories refer to. */
  pictures: (jobId: string) => `${PREFIX}:pictures:${jobId}`,
  log: (jobId: string) => `${PREFIX}:log:${jobId}`,
  format: `${PREFIX}:format`,
  /** The id that this Redis shares with its data folder. */
  storeId: `${PREFIX}:store-id`,
  fleetLog: `${PREFIX}:messages`,
  lastMessageId: `${PREFIX}:last-message-id`,
  /** Ids, which sort by age. */
  index: (owner: string | null, filter: ListFilter) => `${PREFIX}:index:${owner ?? '*'}:${filter ?? '*'}`,
  /** Jobs with work due, scored by when it was last enqueued. */
  due: `${PREFIX}:due`,
  /** BullMQ's own keys are under this. */
  queues: `${PREFIX}:queue`,
  /** Whose turn it is in a queue. */
  turns: (queue: string, band: string, part: string) => `${PREFIX}:turns:${queue}:${band}:${part}`,
  preview: (token: string) => `${PREFIX}:preview:${token}`,
  /** A hash of each key's tokens and dollars on a day. */
  spend: (day: string) => `${PREFIX}:spend:${day}`,
  metrics: `${PREFIX}:metrics`,
  workers: `${PREFIX}:workers`,
  /** With a bucket: the executors' disks by when each was last seen, and a live one's free slots. */
  disks: `${PREFIX}:disks`,
  /** The steps in those disks' queues, by when each was last seen there, for an autoscaler to count. */
  diskSteps: `${PREFIX}:disk-steps`,
  disk: (id: string) => `${PREFIX}:disk:${id}`,
  endpoint: (id: string, part: string) => `${PREFIX}:endpoint:${id}:${part}`,
  idempotency: (owner: string, keyHash: string) => `${PREFIX}:idempotency:${owner}:${keyHash}`,
  forgeName: (digest: string) => `${PREFIX}:forge:${digest}`,
  requestCount: (owner: string) => `${PREFIX}:requests:${owner}`,
  cancelChannel: `${PREFIX}:cancels`,
  deltaChannel: (jobId: string) => `${PREFIX}:deltas:${jobId}`,
};
