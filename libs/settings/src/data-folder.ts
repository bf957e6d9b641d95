// The data folder is for one account alone, and holds the key that the stack makes for its admin.
import { errorCode, errorMessage, SetupError } from '@crewline/contracts';
import { randomBytes, randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { isTracked } from './cloned-files.ts';
import { readTextFile } from './text-file.ts';

const OWNER_BITS = 0o700;
const OTHERS_BITS = 0o077;
const STICKY_BIT = 0o1000;
const KEY_FILE = 'access-key';

/**
 * Makes the folder if need be, closes it to other accounts, and keeps it out of git. Returns the cause if
 * this process may not do so, as on a volume that is read-only or belongs to root.
 */
export function secureDataFolder(dataFolder: string): string | null {
  try {
    fs.mkdirSync(dataFolder, { recursive: true, mode: OWNER_BITS });
    const names = fs.readdirSync(dataFolder);
    const { mode } = fs.statSync(dataFolder);
    // Closing /tmp would break the machine, and ignoring all of a repository would hide its work.
    const isShared = mode & STICKY_BIT && names.length > 0 && !names.includes('format');
    if (isShared || names.includes('.git'))
      throw new SetupError(
        `${dataFolder} is a shared folder or a git repository. Set CREWLINE_DATA_DIR to a new folder inside it.`,
      );
    if (names.length > 0 && isTracked(dataFolder)) {
      throw new SetupError(
        `git tracks files in the data folder ${dataFolder}, so others may have read or written them. ` +
          'If they are yours, run `git rm -r --cached` on the folder. Otherwise set CREWLINE_DATA_DIR.',
      );
    }
    if (mode & OTHERS_BITS) fs.chmodSync(dataFolder, mode & OWNER_BITS);
    const ignoreFile = join(dataFolder, '.gitignore');
    const rules = names.includes('.gitignore') ? fs.readFileSync(ignoreFile, 'utf8') : '';
    if (!/(^|\n)\*\n$/.test(rules)) fs.appendFileSync(ignoreFile, rules ? '\n*\n' : '*\n', { mode: 0o600 });
    return null;
  } catch (error) {
    if (error instanceof SetupError) throw error;
    return errorMessage(error);
  }
}

const unusable = (path: string, cause: string) =>
  new SetupError(`${path} ${cause}. Delete it, and the next start makes a new key.`);

/** Undefined if none has been made, or the folder is closed to this account. */
export function readAccessKey(dataFolder: string): string | undefined {
  const path = join(dataFolder, KEY_FILE);
  const key = fs.existsSync(path) ? readTextFile(path)?.trim() : undefined;
  if (key !== undefined && !/^[\x21-\x7e]{16,}$/.test(key)) throw unusable(path, 'holds no key');
  return key;
}

/** The key that a gateway accepts, made now if there is none. */
export function ensureAccessKey(dataFolder: string): string {
  const failure = secureDataFolder(dataFolder);
  const path = join(dataFolder, KEY_FILE);
  try {
    if (!fs.existsSync(path)) {
      if (failure) throw new Error(failure);
      writeOnce(path, `${randomBytes(32).toString('hex')}\n`);
    }
    const { uid, mode } = fs.statSync(path);
    // Whoever put a key there knows it.
    if (uid !== process.getuid?.()) throw unusable(path, 'belongs to another account');
    if (mode & OTHERS_BITS) fs.chmodSync(path, 0o600);
    const key = readAccessKey(dataFolder);
    if (!key) throw new Error('it was removed meanwhile');
    return key;
  } catch (error) {
    if (error instanceof SetupError) throw error;
    throw new SetupError(
      `No access key can be kept in ${dataFolder} (${errorMessage(error)}). Set CREWLINE_ACCESS_KEYS, or CREWLINE_DATA_DIR to a folder of your own.`,
    );
  }
}

/** The file appears whole. Unlike a rename, a link never replaces that of a process which was faster. */
function writeOnce(path: string, text: string): void {
  const draft = `${path}.${randomUUID()}`;
  try {
    fs.writeFileSync(draft, text, { mode: 0o600, flush: true });
    fs.linkSync(draft, path);
  } catch (error) {
    if (errorCode(error) !== 'EEXIST') throw error;
  } finally {
    fs.rmSync(draft, { force: true });
  }
}
