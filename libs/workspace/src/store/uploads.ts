import { randomBytes } from 'node:crypto';
import { ProjectArchive } from '../project-archive.ts';
import type { Objects } from './objects.ts';

/** Existing code that waits for its job: the only part of the store that a gateway writes. */
export class Uploads {
  constructor(private readonly objects: Objects) {}

  async saveArchive(owner: string, content: AsyncIterable<Buffer>): Promise<string> {
    const id = newId();
    await this.objects.put(keyOf(owner, id, 'tar.gz'), content);
    try {
      await this.openArchive(owner, id);
    } catch (error) {
      await this.objects.remove(keyOf(owner, id, 'tar.gz'));
      throw error;
    }
    return id;
  }

  async hasArchive(owner: string, id: string): Promise<boolean> {
    return /^upload_[0-9a-f]{32}$/.test(id) && (await this.objects.stat(keyOf(owner, id, 'tar.gz'))) !== null;
  }

  async openArchive(owner: string, id: string): Promise<ProjectArchive> {
    return ProjectArchive.open(await this.objects.localFile(keyOf(owner, id, 'tar.gz')));
  }

  async saveFiles(owner: string, files: Record<string, string>): Promise<string> {
    const id = newId();
    await this.objects.put(keyOf(owner, id, 'json'), JSON.stringify(files));
    return id;
  }

  /** Null once they are removed. They also hold what must not enter a job's state, as credentials and pictures. */
  async readFiles(owner: string, id: string): Promise<Record<string, string> | null> {
    const json = await this.objects.text(keyOf(owner, id, 'json'));
    return json === null ? null : (JSON.parse(json) as Record<string, string>);
  }

  removeFiles(owner: string, id: string): Promise<void> {
    return this.objects.remove(keyOf(owner, id, 'json'));
  }

  /** Also lists what a killed gateway left half written. */
  async madeBefore(time: number) {
    return (await this.objects.list('uploads')).flatMap(({ key, size, changedAt }) => {
      const [, owner, id] = /^uploads\/(.*)-(upload_[0-9a-f]{32})\./.exec(key) ?? [];
      return owner !== undefined && id && changedAt <= time
        ? { owner, id, bytes: size, remove: () => this.objects.remove(key) }
        : [];
    });
  }
}

const keyOf = (owner: string, id: string, extension: string) => `uploads/${owner}-${id}.${extension}`;

const newId = () => `upload_${randomBytes(16).toString('hex')}`;
