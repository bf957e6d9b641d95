import { isConversationId, isJobId } from '@crewline/contracts';
import { join } from 'node:path';
import { Cache } from './cache.ts';
import { Checkout } from './checkout.ts';
import { JobHistory } from './history/job-history.ts';
import { Repository } from './repository.ts';

/** Where a job's files are on this machine. */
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
  /** The reports and the log, under the paths that they have in a result. */
  readonly result: string;
  readonly screenshots: string;
  /** What a conversation did to a person's folder, with the files that it removed. */
  readonly journal: string;

  /** A journal has no copy in a bucket, so it stays in the data folder wherever the rest is. */
  constructor(
    root: string,
    readonly id: string,
    dataFolder = root,
  ) {
    if (!isJobId(id) && !isConversationId(id)) throw new Error(`${id} is not a job's id`);
    this.path = join(root, 'jobs', id);
    this.repository = new Repository(join(this.path, 'repository.git'));
    this.history = new JobHistory(this.path);
    this.scratch = join(this.path, 'scratch');
    this.cache = new Cache(join(this.scratch, 'cache'));
    this.baseline = join(this.path, 'baseline.json');
    this.result = join(this.path, 'result');
    this.screenshots = join(this.result, 'reports', 'screenshots');
    this.journal = join(dataFolder, 'jobs', id, 'journal');
  }

  /** The secret values in the code that the job began from. A rebase gives it other code. */
  secretsIn(base: string): string {
    return join(this.scratch, `secrets-${base}.json`);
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
