// With a bucket, a step works on this disk's copy, and what it changed is in the bucket before it commits.
import { StoreError } from '@crewline/contracts';
import {
  folderOf,
  TESTER_LANE,
  type CallResult,
  type SavedFolder,
  type StepEvent,
  type StepKind,
  type StoredNews,
} from '@crewline/pipeline';
import { isDiskKnown, liveDisks, Postponed } from '@crewline/runtime';
import { FolderSaves, JobCopy, type Part } from '@crewline/workspace';
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { restoreFolder } from './restore-folder.ts';
import type { Services, StepInput } from './step-input.ts';
import { personalFolder } from './toolbox.ts';

const PARTS_WRITTEN: Partial<Record<StepKind, Part[]>> = {
  prepare: ['history'],
  baseline: ['baseline'],
  rebase: ['history', 'baseline'],
};
const RETRY_MS = 1_000;
const RESTORED_NOTE =
  '[Your folder was made again from its saved files. Build output, other ignored files that commands made, and packages that the project does not declare are gone.]';

export class StepCopy {
  readonly #job: JobCopy;
  readonly #lane: (SavedFolder & { saves: FolderSaves }) | null;
  /** What calls have changed since the latest save. A null stands for anything. */
  #changes: (string | null)[] = [];
  #grownFrom: StoredNews['grownFrom'];
  #isReady = false;
  #isAgentUntold = false;

  constructor(
    private readonly input: Omit<StepInput<keyof Services>, 'noteChange'>,
    private readonly disk: string,
  ) {
    const { files, folder, state, step } = input;
    const saved = folderOf(state, step);
    this.#job = new JobCopy(files.objects, folder);
    this.#lane = saved && { ...saved, saves: new FolderSaves(files.objects, folder, saved.lane) };
    if (saved) this.#grownFrom = { lane: saved.lane, folder: state.stored?.folders[saved.lane] };
  }

  readonly noteChange = (path: string | null) => void this.#changes.push(path);

  /** A command starts only once the work of the calls before it is safe. */
  readonly advance: StepInput['advance'] = async (event) => {
    if (event.type === 'call_starting') this.#tellAgent(event.results);
    const hasResults = event.type === 'call_starting' && event.results.length > 0;
    const { folders } = await this.#retryWhileStoreIsDown(() => this.#saveFolder(hasResults));
    const isCommitted = await this.input.advance(event, { folders, grownFrom: this.#grownFrom });
    if (isCommitted && this.#grownFrom) this.#grownFrom.folder = folders?.[this.#grownFrom.lane] ?? undefined;
    return isCommitted;
  };

  /**
   * What to commit if the step must run on another disk, or null. Executors pass a conversation on, in the order
   * of their disks, until one has the user's folder.
   */
  async nextDisk(): Promise<StoredNews | null> {
    const { state, step, redis } = this.input;
    const { home } = step;
    if (home?.isPinned && home.disk !== this.disk && (await isDiskKnown(redis, home.disk))) return {};
    if (state.kind !== 'conversation' || !state.folder || !['tools', 'undo'].includes(step.kind)) return null;
    if (personalFolder(this.input)) return null;
    const after = home?.disk === this.disk ? this.disk : '';
    const next = (await liveDisks(redis)).find(({ disk }) => disk > after && disk !== this.disk);
    return next ? { folders: { [step.lane]: { disk: next.disk, save: null } } } : null;
  }

  /** Makes the step's folder what the state says that it is. */
  async open(): Promise<void> {
    const { state, step } = this.input;
    if (!this.#lane || step.kind === 'prepare-task' || step.kind === 'prepare-tester') return;
    const { lane, start, snapshot, saves } = this.#lane;
    const known = state.stored?.folders[lane];
    if (known?.disk !== this.disk || !saves.hasGrownFrom(known.save)) {
      const saved = known?.save ? await saves.fetch(known.save) : null;
      const treeish = saved?.tree ?? (known?.save === null ? start : (snapshot ?? start));
      saves.forget();
      await restoreFolder({ ...this.input, noteChange: this.noteChange }, this.#lane, treeish);
      saves.checkout.written.add(saved?.written ?? []);
      saves.checkout.told.add(saved?.told ?? []);
      await saves.begin(start);
      if (treeish !== start) this.noteChange(null);
      this.#isAgentUntold = known !== undefined;
    }
    // A merge takes its folder apart.
    if (step.kind === 'merge') saves.forget();
    this.#isReady = true;
  }

  /** Returns what the step's commit must name. */
  async close(event: StepEvent): Promise<StoredNews | undefined> {
    const { state, step, folder, reload } = this.input;
    if (step.kind === 'finalise' || step.kind === 'delete') return undefined;
    if (!existsSync(folder.lockFile(step.lane))) throw new Postponed("The step's copy was deleted under it");
    if ('results' in event && event.results) this.#tellAgent(event.results);
    await this.#noteEnd(event);
    return this.#retryWhileStoreIsDown(async () => {
      const named = async () => ((await reload()) ?? state).stored;
      const [{ folders }, packs, parts] = await Promise.all([
        this.#saveFolder(true),
        step.kind === 'tools' ? [] : this.#job.uploadPacks(named),
        this.#job.uploadParts(PARTS_WRITTEN[step.kind] ?? [], state.stored),
      ]);
      const outdated = event.type === 'task_merged' ? step.lane : event.type === 'rebased' && TESTER_LANE;
      return { packs, parts, folders: outdated ? { [outdated]: null } : folders, grownFrom: this.#grownFrom };
    });
  }

  async #noteEnd(event: StepEvent): Promise<void> {
    const { state, step } = this.input;
    if (!this.#lane || step.kind === 'tools') return;
    const { start, snapshot, saves } = this.#lane;
    if (
      event.type === 'task_prepared' ||
      event.type === 'task_conflicted' ||
      event.type === 'tester_prepared'
    ) {
      await saves.begin('base' in event ? event.base : start);
      this.#isReady = true;
      if (snapshot || (state.kind === 'build' && state.stage.kind === 'resolving')) this.noteChange(null);
    } else if (step.kind === 'merge') {
      this.#isReady = false;
    } else if (!('restored' in event) || event.restored.length > 0) {
      // Protected files may have been put back.
      this.noteChange(null);
    }
  }

  async #saveFolder(mayHaveScreenshots: boolean): Promise<StoredNews> {
    const { state, step } = this.input;
    if (mayHaveScreenshots) await this.#job.uploadScreenshots();
    if (!this.#lane) {
      const hasFolder = state.kind === 'build' || personalFolder(this.input) !== undefined;
      return step.kind === 'tools'
        ? { folders: { [step.lane]: hasFolder ? { disk: this.disk, save: null } : null } }
        : {};
    }
    if (!this.#isReady) return {};
    const { lane, saves } = this.#lane;
    const paths = this.#changes.filter((path) => path !== null);
    for (const path of paths) saves.checkout.noteWritten(path);
    await (paths.length < this.#changes.length ? saves.saveAll() : saves.saveFiles(paths));
    this.#changes = [];
    if (saves.latest === undefined) throw new Postponed("The step's folder was deleted under it");
    return { folders: { [lane]: { disk: this.disk, save: saves.latest } } };
  }

  #tellAgent(results: CallResult[]): void {
    const [first] = results;
    if (!first || !this.#isAgentUntold) return;
    first.content = `${first.content}\n${RESTORED_NOTE}`;
    this.#isAgentUntold = false;
  }

  /** What a command has done cannot be done again, so the step waits for the bucket instead of starting anew. */
  async #retryWhileStoreIsDown<Result>(save: () => Promise<Result>): Promise<Result> {
    for (;;) {
      try {
        return await save();
      } catch (error) {
        if (!(error instanceof StoreError && error.isTemporary)) throw error;
        await sleep(RETRY_MS, undefined, { signal: this.input.signal });
      }
    }
  }
}
