import {
  errorCode,
  StoreError,
  type Conversation,
  type Fleet,
  type Job,
  type Message,
  type Reason,
} from '@crewline/contracts';
import {
  applyOnce,
  dueSteps,
  isDeleted,
  type Change,
  type JobState,
  type UserCommand,
} from '@crewline/pipeline';
import {
  isDiskLive,
  lacksCode,
  liveWorkers,
  missingFiles,
  readLog,
  spaceProblem,
  type JobStore,
  type Pairing,
  type StepQueues,
  type StoreProblem,
} from '@crewline/runtime';
import { inSpan } from '@crewline/telemetry';
import type { FileStore } from '@crewline/workspace';
import { hash } from 'node:crypto';
import type { Caller } from './access.ts';
import { HttpProblem } from './problem.ts';
import { requireStores } from './require-storage.ts';
import { isMoving, type Resource } from './resource.ts';

const CONDITIONS_FRESH_MS = 250;
/** Every step passes through a queue. */
const NOTICED_WAIT_MS = 1_000;
const MAX_PLACED_STEPS = 50;

function storeReason(error: unknown): Reason {
  if (error instanceof StoreError) return { code: 'storage_missing', message: error.message };
  throw error;
}

/** Jobs or conversations as the gateway serves them: from Redis while they live, and from their folders once archived. */
export class Jobs<State extends JobState = JobState> {
  readonly store: JobStore;
  readonly files: FileStore;
  #conditions:
    | { at: number; found: Promise<[Fleet['items'], string | null, StoreProblem | null]> }
    | undefined;

  constructor(
    readonly resource: Resource<State>,
    private readonly queues: StepQueues,
    private readonly pairing: Pairing,
  ) {
    this.store = pairing.jobs;
    this.files = pairing.files;
  }

  /** Null for an unknown job and for another key's alike. */
  async lookUp(id: string, caller: Caller): Promise<State | null> {
    if (!this.resource.isId(id)) return null;
    // An id says which kind of state it has.
    const state = (await this.store.load(id))?.state ?? (await this.files.archivedState(id));
    return state && !isDeleted(state) && (caller.seesAll || state.owner === caller.name)
      ? (state as State)
      : null;
  }

  async find(id: string, caller: Caller): Promise<State> {
    const state = await this.lookUp(id, caller);
    if (state) return state;
    await requireStores(this.pairing);
    const { noun, isId } = this.resource;
    // Listed, yet without a state: it was archived, and the archive has gone.
    if (isId(id) && (await this.store.isOwner(caller.seesAll ? null : caller.name, id)))
      await this.#refuseMissingFiles();
    throw new HttpProblem(
      404,
      `${noun}_not_found`,
      `There is no ${noun} with the id ${JSON.stringify(id.slice(0, 80))}.`,
    );
  }

  /** For a request that reads the job's code or reports. */
  async findWithFiles(id: string, caller: Caller): Promise<State> {
    const state = await this.find(id, caller);
    if (await lacksCode(this.files, state)) await this.#refuseMissingFiles();
    await this.requireArchive(state);
    await this.files.open(state).catch((error: unknown) => {
      if (errorCode(error) === 'ENOENT') return this.#refuseMissingFiles();
      throw error;
    });
    return state;
  }

  /** Asked before an answer begins, since one that breaks off cannot say why. */
  async requireArchive({ id, archive }: JobState): Promise<void> {
    if (archive === 'written' && !(await this.files.has(id, 'log'))) await this.#refuseMissingFiles();
  }

  /** False if a job with that id exists. */
  async create(change: Change): Promise<boolean> {
    const span = { jobId: change.state.id, name: `post ${this.resource.noun}`, attributes: {} };
    const created = await inSpan(span, () => this.store.create(change));
    if (created) await this.#enqueue(created.state);
    return created !== null;
  }

  async command(id: string, caller: Caller, command: UserCommand, key?: string): Promise<JobState> {
    const digest = key ? hash('sha256', JSON.stringify([key, command]), 'base64url').slice(0, 22) : null;
    const found = await this.find(id, caller);
    // No executor would carry it out.
    if (command.type === 'delete') await requireStores(this.pairing);
    const stored = await this.store.load(id);
    const updated =
      stored && (await this.store.update(stored, (state, now) => applyOnce(state, command, digest, now)));
    if (!updated) {
      // Its keys have expired, so a command that still changes it brings it back from its archive.
      const change = applyOnce(found, command, digest, Date.now());
      if (change) await this.create(change);
      return change?.state ?? found;
    }
    await this.#enqueue(updated.job.state);
    return updated.job.state;
  }

  /** The job, with the reasons that its state cannot know: its next step has no store, no room or no worker. */
  async view(state: JobState): Promise<Job | Conversation> {
    const job = this.resource.view(state as State);
    if (!isMoving(job)) return job;
    return { ...job, reason: await this.#obstacle(state, job.reason).catch(storeReason) };
  }

  async #obstacle(state: JobState, known: Reason | null): Promise<Reason | null> {
    const [workers, shortage, problem] = await this.#recentConditions();
    if (problem || (await lacksCode(this.files, state))) {
      const message = (problem ?? (await this.pairing.check()))?.message ?? missingFiles(this.files);
      return { code: 'storage_missing', message };
    }
    if (shortage) return { code: 'storage_full', message: shortage };
    const steps = dueSteps(state);
    const missing = steps.find(
      ({ queue }) => queue !== 'gateway' && !workers.some(({ service }) => service === queue),
    )?.queue;
    if (missing)
      return {
        code: 'no_worker',
        message: `No ${missing} is running. Start one with \`crewline serve ${missing}\`.`,
      };
    const pinned = steps.find(({ home }) => home?.isPinned)?.home;
    if (pinned && !(await isDiskLive(this.pairing.redis, pinned.disk)))
      return {
        code: 'no_worker',
        message: 'The tool executor that has this folder is not running. Start it again.',
      };
    return known ?? this.#queueReason(state);
  }

  async *messages(state: JobState, after = '0-0'): AsyncIterable<Message> {
    if (state.archive !== 'written') return yield* readLog(this.pairing.redis, state.id, after);
    yield* this.files.archivedMessages(state.id, after);
  }

  async #queueReason(state: JobState): Promise<Reason | null> {
    if (Date.now() - state.updatedAt < NOTICED_WAIT_MS) return null;
    const steps = dueSteps(state).slice(0, MAX_PLACED_STEPS);
    const places = await Promise.all(steps.map((step) => this.queues.placeOf(step)));
    const place = Math.min(...places.filter((one) => one !== null));
    const { queue } = steps[places.indexOf(place)] ?? {};
    if (!queue) return null;
    const message = `Every ${queue} is busy, and its next step is number ${place} in their queue. \`crewline serve ${queue}\` adds one.`;
    return { code: 'workers_busy', message };
  }

  /** The commit has been made, so the job is safe: if this fails, the workers' sweep enqueues instead. */
  async #enqueue(state: JobState): Promise<void> {
    await this.queues.enqueue(state).catch(() => {});
  }

  async #refuseMissingFiles(): Promise<never> {
    await requireStores(this.pairing);
    throw new HttpProblem(410, 'files_missing', missingFiles(this.files));
  }

  #recentConditions() {
    if (!this.#conditions || Date.now() - this.#conditions.at > CONDITIONS_FRESH_MS) {
      const shortage = spaceProblem(this.pairing, 'work under way');
      this.#conditions = {
        at: Date.now(),
        found: Promise.all([liveWorkers(this.pairing.redis), shortage, this.pairing.check()]),
      };
    }
    return this.#conditions.found;
  }
}
