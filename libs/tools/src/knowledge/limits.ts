const MEBIBYTE = 1024 * 1024;

/** docs/tools.md lists them. */
export const limits = {
  entries: 10_000,
  fileBytes: 5 * MEBIBYTE,
  textBytes: 20 * MEBIBYTE,
  queryCharacters: 500,
  passageCharacters: 1_000,
  results: 5,
} as const;
