const MEGABYTE = 1024 * 1024;

/** Limits on what users send. docs/api.md lists them. */
export const limits = {
  ideaCharacters: 100_000,
  replyCharacters: 20_000,
  commandCharacters: 4_000,
  variables: 100,
  variableCharacters: 20_000,
  services: 10,
  timeoutSeconds: 7_200,
  bodyBytes: 8 * MEGABYTE,
  bodyDepth: 16,
  inlineFiles: 200,
  protectedGlobs: 100,
  uploadBytes: 200 * MEGABYTE,
  unpackedBytes: 1024 * MEGABYTE,
  unpackedFiles: 100_000,
  historyCommits: 5_000,
  historyTags: 2_000,
  /** The earlier versions of files, unpacked. Each is searched for secrets before a job starts. */
  historyBytes: 128 * MEGABYTE,
  historyPackBytes: 100 * MEGABYTE,
  historySeconds: 30,
  /** A repository's mirror on the disk, and the time for one fetch or push. */
  mirrorBytes: 4096 * MEGABYTE,
  repositorySeconds: 600,
  submodules: 100,
  attempts: 8,
  attachments: 10,
  /** Of all text documents together, since every agent reads them. */
  attachedCharacters: 200_000,
  /** Before it is scaled down. */
  pictureBytes: 32 * MEGABYTE,
  picturePixels: 120_000_000,
  steersPerJob: 100,
  unreadMessages: 100,
  pageSize: 1_000,
  waitSeconds: 300,
} as const;
