import { constants, existsSync } from 'node:fs';
import { open, type FileHandle } from 'node:fs/promises';
import { join } from 'node:path';

const hasDescriptorPaths = existsSync('/proc/self/fd');

/**
 * A folder that is held open. Node has no openat(2), but on Linux a path through the descriptor does
 * the same: it reaches this very folder, even if a link has since taken its name.
 */
export class OpenFolder {
  readonly handle: FileHandle;
  readonly path: string;

  private constructor(handle: FileHandle, openedAt: string) {
    this.handle = handle;
    this.path = hasDescriptorPaths ? `/proc/self/fd/${handle.fd}` : openedAt;
  }

  static async root(path: string): Promise<OpenFolder> {
    return new OpenFolder(await open(path, constants.O_RDONLY | constants.O_DIRECTORY), path);
  }

  /** Fails on a link. */
  async child(name: string): Promise<OpenFolder> {
    const path = this.entry(name);
    const handle = await open(path, constants.O_RDONLY | constants.O_DIRECTORY | constants.O_NOFOLLOW);
    return new OpenFolder(handle, path);
  }

  entry(name: string): string {
    return join(this.path, name);
  }
}
