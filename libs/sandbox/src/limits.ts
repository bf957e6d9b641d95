const GIB = 1024 ** 3;

export const defaultLimits = {
  /** For one process, and for all of a command's processes together. */
  memoryBytes: 8 * GIB,
  /** Threads count too. */
  processes: 4096,
  fileBytes: 2 * GIB,
  /** For each of /tmp, /dev/shm and the home folder, which live in memory. */
  temporaryBytes: 2 * GIB,
  /** For the workspace, and again for the job's package cache. */
  folderBytes: 10 * GIB,
  folderFiles: 500_000,
};

export type Limits = typeof defaultLimits;

/** Linux takes no argument or variable above 128 KB. */
export const MAX_COMMAND_BYTES = 100_000;

/** For a recorded command's output, and again for its reports. */
export const MAX_RECORD_BYTES = 64 * 1024 ** 2;
