// An evaluation's folder: PIPELINE/JOB for each attempt, with its score.json.
import { SetupError } from '@crewline/contracts';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { EvalJob } from './jobs.ts';
import { scoreSchema, type Score } from './score.ts';

export interface Attempt {
  job: EvalJob;
  pipeline: string;
  /** An empty folder, for all that the attempt leaves. */
  folder: string;
}

const SCORE_FILE = 'score.json';
export const JOB_FILE = 'job.json';

/** What an earlier attempt left was paid for, so it is never replaced. */
export function planAttempts(out: string, jobs: EvalJob[], pipelines: string[]): Attempt[] {
  const attempts = jobs.flatMap((job) =>
    pipelines.map((pipeline) => ({
      job,
      pipeline,
      folder: resolve(out, encodeURIComponent(pipeline), job.name),
    })),
  );
  const taken = attempts.find(({ folder }) => existsSync(folder) && readdirSync(folder).length > 0);
  if (taken)
    throw new SetupError(`${taken.folder} holds an earlier attempt. Remove it, or name another --out.`);
  for (const { folder } of attempts) mkdirSync(folder, { recursive: true });
  return attempts;
}

export function saveScore({ folder }: Attempt, score: Score): void {
  writeFileSync(join(folder, SCORE_FILE), `${JSON.stringify(score, null, 2)}\n`);
}

export function attemptFolders(out: string): string[] {
  const foldersIn = (parent: string) =>
    readdirSync(parent, { withFileTypes: true }).flatMap((entry) =>
      entry.isDirectory() ? join(parent, entry.name) : [],
    );
  return foldersIn(out).flatMap(foldersIn);
}

export function loadScores(out: string): Score[] {
  const files = attemptFolders(out)
    .map((folder) => join(folder, SCORE_FILE))
    .filter(existsSync);
  if (files.length === 0)
    throw new SetupError(`${out} holds no scores. Name a folder that --out has filled.`);
  return files
    .map((file) => scoreSchema.parse(JSON.parse(readFileSync(file, 'utf8'))))
    .sort((a, b) => a.job.localeCompare(b.job));
}
