import { errorCode } from '@crewline/contracts';

/** Null if the file or folder does not exist. */
export function unlessMissing<Value>(reading: Promise<Value>): Promise<Value | null> {
  return reading.catch((error: unknown) => {
    if (errorCode(error) === 'ENOENT') return null;
    throw error;
  });
}
