import { SetupError } from './errors.ts';

/** The layout of Redis and of the data folder. Raise it with any change that an older Crewline would misread. */
export const STORED_FORMAT = 2;

/** `mark` is the text that a store carries, and `where` names the store. */
export function checkStoredFormat(mark: string, where: string): void {
  if (!/^[1-9]\d{0,8}$/.test(mark.trim())) {
    throw new SetupError(`${where} has a format mark that is not a number. Restore it from a backup.`);
  }
  if (Number(mark) > STORED_FORMAT) {
    throw new SetupError(
      `${where} is in format ${Number(mark)}, from a newer Crewline; this one reads format ${STORED_FORMAT}. Upgrade Crewline.`,
    );
  }
}
