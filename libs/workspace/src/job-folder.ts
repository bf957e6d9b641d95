import { isConversationId, isJobId } from '@crewline/contracts';
import { join } from 'node:path';
import { Cache } from './cache.ts';
import { Checkout } from './checkout.ts';
import { JobHistory } from './history/job-history.ts';
import { Repository } from './repository.ts';

/** Where a job's files are in the data folder. */
export class JobFolder {
  readonly path: string;
  readonly repository: Repository;
  readonly history: JobHistory;
  /** Working folders, caches and long output: all that goes when the job ends. */
  readonly scratch: string;
  /** What must not be shared with the key's other jobs. */
  readonly cache: Cache;
  /** Each test's result on the starting commit. It outlasts the job's end, which Redis may forget. */
  readonly baseline: string;
  /** The secret values in the code that the job began from. */
  readonly secrets: string;
  /** The reports and the log, under the paths that they have in a result. */
  readonly result: string;
  readonly screenshots: string;
  /** What a conversation did to a person's folder, with the files that it removed. */
  readonly journal: string;
  readonly archivedState: string;
  readonly archivedLog: string;

  constructor(dataFolder: string, jobId: string) {
    if (!isJobId(jobId) && !isConversationId(jobId)) throw new Error(`${jobId} is not a job's id`);
    this.path = join(dataFolder, 'jobs', jobId);
    this.repository = new Repository(join(this.path, 'repository.git'));
    this.history = new JobHistory(this.path);
    this.scratch = join(this.path, 'scratch');
    this.cache = new Cache(join(this.scratch, 'cache'));
    this.baseline = join(this.path, 'baseline.json');
    this.secrets = join(this.scratch, 'secrets.json');
    this.result = join(this.path, 'result');
    this.screenshots = join(this.result, 'reports', 'screenshots');
    this.journal = join(this.path, 'journal');
    this.archivedState = join(this.path, 'state.json');
    this.archivedLog = join(this.path, 'messages.jsonl');
  }

  checkout(name: string): Checkout {
    return new Checkout(this.repository, join(this.scratch, name));
  }

  longOutput(lane: string): string {
    return join(this.scratch, `${lane}.output`);
  }

  lockFile(lane: string): string {
    return join(this.path, 'locks', lane);
  }
}
