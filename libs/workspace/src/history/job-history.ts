import { describeSize, limits, plural } from '@crewline/contracts';
import { constants, existsSync } from 'node:fs';
import { cp, mkdtemp, readFile, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { nullIfMissing, removeTrees, syncPath, syncTree } from '../disk.ts';
import { DraftRepository } from './draft-repository.ts';
import { decodeHistory, refsSchema, type Refs } from './history.ts';

/** `base` is the job's commit with the uploaded files, which follows `head`. */
const storedSchema = refsSchema.extend({ base: z.string(), tree: z.string() });
export type StoredHistory = z.infer<typeof storedSchema>;

const REFS_FILE = 'history.json';

/** The user's history. It lies beside the job's repository, so that no patch or check can take it for the job's work. */
export class JobHistory {
  readonly path: string;
  readonly objects: string;

  constructor(jobFolder: string) {
    this.path = join(jobFolder, 'history');
    this.objects = join(this.path, 'objects');
  }

  async read(): Promise<StoredHistory | null> {
    const json = await readFile(join(this.path, REFS_FILE), 'utf8').catch(nullIfMissing);
    return json === null ? null : storedSchema.parse(JSON.parse(json));
  }

  /** Keeps what an upload's head and tags reach. If that cannot be used, it throws and keeps nothing. */
  async receive(bytes: Buffer, base: string): Promise<void> {
    const { refs: claimed, pack } = decodeHistory(bytes);
    const signal = AbortSignal.timeout(2 * limits.historySeconds * 1000);
    await this.#make(async (draft) => {
      const received = await DraftRepository.create(join(draft, 'received'), [], signal);
      await received.bytes(['index-pack', '--stdin'], pack);
      const refs = await examine(received, claimed);
      // Objects that nothing reaches would escape the search for secrets.
      const kept = await DraftRepository.create(draft, []);
      await received.packInto(join(kept.path, 'objects/pack'), [refs.head, ...refs.tags.map(({ id }) => id)]);
      const [tree] = await received.describe([`${refs.head}^{tree}`]);
      await removeTrees(received.path);
      await writeFile(join(draft, REFS_FILE), JSON.stringify({ ...refs, base, tree: tree?.id }));
    });
  }

  /** Makes way for the history of another starting commit. */
  async remove(): Promise<void> {
    await removeTrees(this.path);
  }

  /** A follow-up has a copy, since its parent may be deleted. */
  async inherit(parent: JobHistory): Promise<void> {
    if (!existsSync(parent.path)) return;
    await this.#make((draft) =>
      cp(parent.path, draft, { recursive: true, mode: constants.COPYFILE_FICLONE }),
    );
  }

  /** It appears whole or not at all, and only once. */
  async #make(fill: (draft: string) => Promise<void>): Promise<void> {
    if (existsSync(this.path)) return;
    const draft = await mkdtemp(`${this.path}-`);
    try {
      await fill(draft);
      await syncTree(draft);
      await rename(draft, this.path);
      await syncPath(dirname(this.path));
    } finally {
      await removeTrees(draft);
    }
  }
}

/** Holds a history to the limits, whoever packed it. Returns its refs, less the tags that are not the branch's own. */
async function examine(repository: DraftRepository, { head, tags, shallow }: Refs): Promise<Refs> {
  await repository.setRefs({ head, tags: [], shallow });
  const commits = await repository.lines(['rev-list', `--max-count=${limits.historyCommits + 1}`, head]);
  if (commits[0] !== head) throw new Error('its head is not a commit');
  if (commits.length > limits.historyCommits)
    throw new Error(`it is over ${plural(limits.historyCommits, 'commit')}`);
  const versions = await repository.fileVersions(commits);
  if ((await repository.bytesOfPast(versions, head)) > limits.historyBytes)
    throw new Error(`its earlier files are over ${describeSize(limits.historyBytes)}`);
  if (versions.reduce((sum, { size }) => sum + size, 0) > limits.historyBytes + limits.unpackedBytes)
    throw new Error(`its files are over ${describeSize(limits.unpackedBytes)}`);

  const isOwn = new Set(commits);
  const texts = await repository.texts([...commits, ...tags.map(({ id }) => id)]);
  const target = (id: string) => /^object (\w+)\ntype commit\n/.exec(texts.get(id) ?? '')?.[1] ?? '';
  const kinds = await repository.describe(tags.map(({ id }) => id));
  return {
    head,
    tags: tags.filter(({ id }, index) => isOwn.has(kinds[index]?.type === 'tag' ? target(id) : id)),
    shallow: shallow.filter((id) => isOwn.has(id)),
  };
}
