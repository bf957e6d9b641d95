import type { Tool } from '@crewline/agent';
import { grepInFile } from './grep.ts';
import { listDirectory } from './list-directory.ts';
import type { FileContext } from './place.ts';
import { readFile } from './read-file.ts';
import { searchFiles } from './search-files.ts';
import { createDirectory, editFile, writeFile } from './write-tools.ts';

export const fileTools: Tool<FileContext>[] = [
  readFile,
  listDirectory,
  searchFiles,
  grepInFile,
  writeFile,
  editFile,
  createDirectory,
];
