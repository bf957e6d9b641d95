import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readdir, readFile, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { writeAtomically } from './disk.ts';
import { ProjectArchive } from './project-archive.ts';

/** Existing code that waits for its job: the only part of the data folder that a gateway writes. */
export class Uploads {
  constructor(private readonly dataFolder: string) {}

  async saveArchive(owner: string, content: AsyncIterable<Buffer>): Promise<string> {
    const id = newId();
    const path = this.#path(owner, id, 'tar.gz');
    await writeAtomically(path, content);
    try {
      await ProjectArchive.open(path);
    } catch (error) {
      await rm(path);
      throw error;
    }
    return id;
  }

  hasArchive(owner: string, id: string): boolean {
    return /^upload_[0-9a-f]{32}$/.test(id) && existsSync(this.#path(owner, id, 'tar.gz'));
  }

  openArchive(owner: string, id: string): Promise<ProjectArchive> {
    return ProjectArchive.open(this.#path(owner, id, 'tar.gz'));
  }

  async saveFiles(owner: string, files: Record<string, string>): Promise<string> {
    const id = newId();
    await writeAtomically(this.#path(owner, id, 'json'), JSON.stringify(files));
    return id;
  }

  async readFiles(owner: string, id: string): Promise<Record<string, string>> {
    return JSON.parse(await readFile(this.#path(owner, id, 'json'), 'utf8')) as Record<string, string>;
  }

  /** For what must not enter a job's state, as credentials and pictures. Empty once they are removed. */
  async readIfKept(owner: string, id: string): Promise<Record<string, string>> {
    return existsSync(this.#path(owner, id, 'json')) ? this.readFiles(owner, id) : {};
  }

  async removeFiles(owner: string, id: string): Promise<void> {
    await rm(this.#path(owner, id, 'json'), { force: true });
  }

  /** Also lists what a killed gateway left half written. */
  async madeBefore(
    time: number,
  ): Promise<{ owner: string; id: string; bytes: number; remove: () => Promise<void> }[]> {
    const folder = join(this.dataFolder, 'uploads');
    const found = [];
    for (const name of existsSync(folder) ? await readdir(folder) : []) {
      const [, owner, id] = /^(.*)-(upload_[0-9a-f]{32})\./.exec(name) ?? [];
      const path = join(folder, name);
      const stats = await stat(path).catch(() => null);
      if (owner !== undefined && id && stats && stats.mtimeMs <= time)
        found.push({ owner, id, bytes: stats.blocks * 512, remove: () => rm(path, { force: true }) });
    }
    return found;
  }

  #path(owner: string, id: string, extension: string): string {
    return join(this.dataFolder, 'uploads', `${owner}-${id}.${extension}`);
  }
}

const newId = () => `upload_${randomBytes(16).toString('hex')}`;
