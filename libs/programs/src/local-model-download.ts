import { createHash } from 'node:crypto';
import { constants, existsSync } from 'node:fs';
import { mkdir, open, readdir, rename, rm, type FileHandle } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { causeOf, errorCode, errorMessage, SetupError } from '@crewline/contracts';
import { parseGGUFQuantLabel, parseGgufShardFilename } from '@huggingface/gguf';
import { downloadFile, HubApiError, listFiles, type ListFileEntry } from '@huggingface/hub';
import { cacheFolder } from './cache.ts';

export interface HubModel {
  repo: string;
  quant: string | undefined;
}

export interface DownloadOptions {
  onProgress: (line: string) => void;
  signal?: AbortSignal;
  /** A mirror, and a token for gated repositories: by custom, HF_ENDPOINT and HF_TOKEN. */
  hub?: { url?: string; token?: string };
}

const usualQuant = 'Q4_K_M';
const PROGRESS_EVERY_MS = 10_000;

/** Returns the model's file, or the first of its shards. Once that is in the cache, no network is used. */
export async function downloadModel(model: HubModel, options: DownloadOptions): Promise<string> {
  const folder = join(cacheFolder(), 'models', model.repo, (model.quant ?? usualQuant).toUpperCase());
  const cached = (await readdir(folder).catch(() => [])).find(isFirstFile);
  if (cached) return join(folder, cached);

  try {
    const files = await chooseFiles(model, options);
    await mkdir(folder, { recursive: true });
    // The first shard comes last, so that its presence means the model is whole.
    for (const file of files.toReversed()) await downloadOne(model, file, folder, options);
    return join(folder, basename(files[0].path));
  } catch (error) {
    options.signal?.throwIfAborted();
    throw error instanceof SetupError ? error : explain(error, model);
  }
}

function isFirstFile(path: string): boolean {
  return path.endsWith('.gguf') && Number(parseGgufShardFilename(path)?.shard ?? 1) === 1;
}

function hubRequest({ repo }: HubModel, { hub, signal }: DownloadOptions) {
  const cancellableFetch: typeof fetch = (input, init) => fetch(input, { ...init, signal });
  return { repo, hubUrl: hub?.url?.replace(/\/+$/, ''), accessToken: hub?.token, fetch: cancellableFetch };
}

async function chooseFiles(
  model: HubModel,
  options: DownloadOptions,
): Promise<[ListFileEntry, ...ListFileEntry[]]> {
  const files: ListFileEntry[] = [];
  for await (const file of listFiles({ ...hubRequest(model, options), recursive: true })) {
    // An mmproj file is a vision model's companion, not a model.
    if (file.type === 'file' && !/mmproj/i.test(file.path)) files.push(file);
  }
  const models = files
    .filter(({ path }) => isFirstFile(path))
    .toSorted((a, b) => a.path.length - b.path.length);
  const quant = model.quant ?? usualQuant;
  const hasQuant = new RegExp(`(^|[-._/])${quant.replaceAll('.', '\\.')}[-.]`, 'i');
  const first =
    models.find(({ path }) => hasQuant.test(path)) ??
    (!model.quant && models.length === 1 ? models[0] : undefined);
  if (!first) {
    const offered = new Set(models.map(({ path }) => parseGGUFQuantLabel(path) ?? basename(path, '.gguf')));
    throw new SetupError(
      offered.size === 0
        ? `${model.repo} holds no GGUF file. Set CREWLINE_LOCAL_MODEL to a repository that does; their names often end in -GGUF.`
        : `${model.repo} has no ${quant} file. Set CREWLINE_LOCAL_MODEL to ${model.repo}:QUANT, with one of ${[...offered].join(', ')}.`,
    );
  }
  const prefix = parseGgufShardFilename(first.path)?.prefix;
  const isLaterShard = (file: ListFileEntry) =>
    file !== first && parseGgufShardFilename(file.path)?.prefix === prefix;
  return [first, ...(prefix === undefined ? [] : files.filter(isLaterShard))];
}

/**
 * Goes on from where an earlier try stopped. Processes that download at once write the same bytes
 * to the same places of one partial file, so they need no lock.
 */
async function downloadOne(model: HubModel, file: ListFileEntry, folder: string, options: DownloadOptions) {
  const name = basename(file.path);
  const target = join(folder, name);
  if (existsSync(target)) return;
  const partial = `${target}.${(file.lfs?.oid ?? '').replace(/\W/g, '').slice(0, 12)}.partial`;
  const handle = await open(partial, constants.O_RDWR | constants.O_CREAT);
  try {
    let position = (await handle.stat()).size;
    const report = progressReporter(name, file.size, options.onProgress);
    report(position);
    if (position < file.size) {
      const blob = await downloadFile({ ...hubRequest(model, options), path: file.path, xet: false });
      if (!blob) throw new Error(`the hub lists ${name} but does not serve it`);
      for await (const chunk of blob.slice(position).stream()) {
        for (let done = 0; done < chunk.length;) {
          const { bytesWritten } = await handle.write(chunk, done, chunk.length - done, position);
          done += bytesWritten;
          position += bytesWritten;
        }
        report(position);
      }
    }
    if (position < file.size) throw new Error('the connection ended early');
    if (file.lfs && (await sha256(handle, options.signal)) !== file.lfs.oid) {
      await rm(partial, { force: true });
      throw new SetupError(`${name} arrived damaged and was discarded. Run the command again.`);
    }
    await handle.datasync();
    // Once another process has finished, the partial file may be a latecomer's, and not whole.
    await (existsSync(target) ? rm(partial, { force: true }) : rename(partial, target)).catch(
      (error: unknown) => {
        if (!existsSync(target)) throw error;
      },
    );
  } finally {
    await handle.close();
  }
}

async function sha256(handle: FileHandle, signal: AbortSignal | undefined): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of handle.createReadStream({ start: 0, autoClose: false, highWaterMark: 2 ** 20 })) {
    signal?.throwIfAborted();
    hash.update(chunk);
  }
  return hash.digest('hex');
}

/** A line for every tenth, and on a slow connection also every few seconds. */
function progressReporter(name: string, size: number, onProgress: DownloadOptions['onProgress']) {
  let last = { tenth: -1, at: 0 };
  return (bytes: number) => {
    const percent = Math.floor((100 * bytes) / size);
    const tenth = Math.floor(percent / 10);
    if (tenth === last.tenth && Date.now() - last.at < PROGRESS_EVERY_MS) return;
    last = { tenth, at: Date.now() };
    onProgress(`Downloading ${name} (once): ${percent}% of ${Math.ceil(size / 1e6)} MB`);
  };
}

function explain(error: unknown, { repo }: HubModel): SetupError {
  if (error instanceof HubApiError && [401, 403, 404].includes(error.statusCode)) {
    return new SetupError(
      `Hugging Face does not offer ${repo} (HTTP ${error.statusCode}). Check the name, set HF_TOKEN if it is gated, or set CREWLINE_LOCAL_MODEL to a .gguf file.`,
    );
  }
  const remedy =
    errorCode(error) === 'ENOSPC'
      ? `Free some space for ${cacheFolder()} and run the command again.`
      : 'Run the command again to resume the download, or set CREWLINE_LOCAL_MODEL to a .gguf file.';
  const cause = errorMessage(causeOf(error));
  return new SetupError(`The download of ${repo} stopped (${cause}). ${remedy}`);
}
