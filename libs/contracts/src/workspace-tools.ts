import * as z from 'zod';
import { declareTool, type Impact } from './tool.ts';

const query: Impact = { kind: 'query' };
const wholeWrite: Impact = { kind: 'command', reversible: true, bounded: true, idempotent: true };

export const readFileTool = declareTool({
  name: 'read_file',
  description: 'Read a text file, or look at an image.',
  arguments: z.object({
    file_path: z.string(),
    offset: z.int().min(0).optional().describe('First line, from 1'),
    limit: z.int().min(1).optional().describe('Number of lines'),
    column: z.int().min(1).optional().describe('To go on in a very long line'),
  }),
  impact: query,
});

export const listDirectoryTool = declareTool({
  name: 'list_directory',
  description: 'List a folder.',
  arguments: z.object({ directory_path: z.string().optional() }),
  impact: query,
});

export const searchFilesTool = declareTool({
  name: 'search_files',
  description: 'Find files by name.',
  arguments: z.object({ directory: z.string().optional(), pattern: z.string().describe('Glob, as in *.js') }),
  impact: query,
});

export const grepInFileTool = declareTool({
  name: 'grep_in_file',
  description: 'Find lines in a file or a whole folder.',
  arguments: z.object({ file_path: z.string(), search_term: z.string().describe('Text or a regex') }),
  impact: query,
});

export const writeFileTool = declareTool({
  name: 'write_file',
  description: 'Create or replace a whole file. Missing folders are created.',
  arguments: z.object({ file_path: z.string(), content: z.string() }),
  impact: wholeWrite,
});

export const editFileTool = declareTool({
  name: 'edit_file',
  description: 'Replace text in a file. old_text must occur once, unless replace_all.',
  arguments: z.object({
    file_path: z.string(),
    old_text: z.string(),
    new_text: z.string(),
    replace_all: z.boolean().optional(),
  }),
  impact: { kind: 'command', reversible: true, bounded: true, idempotent: false },
});

export const createDirectoryTool = declareTool({
  name: 'create_directory',
  description: 'Create an empty folder.',
  arguments: z.object({ directory_path: z.string() }),
  impact: wholeWrite,
});

export const runCommandTool = declareTool({
  name: 'run_command',
  description:
    'Run a shell command in a sandbox, with no input. Background processes end with it. Long output is clipped, so use read_file for files.',
  arguments: z.object({
    command: z.string(),
    cwd: z.string().optional(),
    timeout_seconds: z.number().positive().optional().describe('Default 120'),
  }),
  impact: { kind: 'command', reversible: false, bounded: false, idempotent: false },
});

/** The tools that only look. */
export const workspaceQueries = [readFileTool, listDirectoryTool, searchFilesTool, grepInFileTool];

export const workspaceTools = [
  ...workspaceQueries,
  writeFileTool,
  editFileTool,
  createDirectoryTool,
  runCommandTool,
];
