// Whole files in the code blocks of a reply.
import {
  askUserTool,
  isProjectPath,
  taskCompleteTool,
  writeFileTool,
  type AssistantEntry,
  type HistoryEntry,
  type ToolCall,
} from '@crewline/contracts';
import { taskIn, type JobState, type Run } from '@crewline/pipeline';
import { callOf } from './move.ts';

const BLOCK = /^( {0,3})(`{3,})([^`\n]*)\n([^]*?)^ {0,3}\2[ \t]*$/gm;
const PATH = /(?<![\w./:@-])(?:\.\/)?((?:[\w-][\w.-]*\/)*[\w-][\w.-]*\.[A-Za-z]\w{0,5})(?![\w/(-]|\.\w)/g;
const BARE = /^\W*(?:\d+\W*)?(?:file(?:name)?)?\W*$/i;
const NAMING_COMMENT = /^\s*(?:#|\/\/|\/\*|<!--|--)\s*(?:file(?:name)?: *)?(\S+?)\s*(?:\*\/|-->)?\s*$/i;

/** By a block's language, the endings of the files that it can be. */
const ENDINGS = Object.entries({
  'python py python3': 'py',
  'javascript js node jsx': 'js mjs cjs jsx',
  'typescript ts tsx': 'ts tsx mts',
  'bash sh shell zsh': 'sh',
  'console output text txt plaintext': 'txt',
  'markdown md': 'md',
  'yaml yml': 'yaml yml',
  'rust rs': 'rs',
  'ruby rb': 'rb',
  c: 'c h',
  'cpp c++': 'cpp cc h hpp',
  go: 'go mod',
});

export function pathsIn(text: string): string[] {
  const paths = [...text.matchAll(PATH)].map(([, path = '']) => path);
  return [...new Set(paths)].filter((path) => isProjectPath(path) && !/^(node\.js|e\.g|i\.e)$/i.test(path));
}

function fits(language: string, path: string): boolean {
  const endings = ENDINGS.find(([names]) => names.split(' ').includes(language))?.[1] ?? language;
  return !language || endings.split(' ').some((ending) => path.endsWith(`.${ending}`));
}

/**
 * A block is named on its fence, on a line of its own before it, or in a first comment. One that is not is the only
 * file of its language that the sentence before it, or else a request, names. That guess yields to any named block,
 * and among guesses the longest wins, since the others show how to use it.
 */
export function filesIn(reply: string, ...requests: string[]): Map<string, string> {
  const [named, guessed] = [new Map<string, string>(), new Map<string, string>()];
  let end = 0;
  for (const { index, 0: whole, 1: indent = '', 3: info = '', 4: body = '' } of reply.matchAll(BLOCK)) {
    const lineBefore = reply.slice(end, index).trim().split('\n').at(-1) ?? '';
    end = index + whole.length;
    const content = body.replace(new RegExp(`^${indent}`, 'gm'), '');
    const language = /^[a-z+\d]+(?=$|[\s:])/i.exec(info.trim())?.[0].toLowerCase() ?? '';
    const only = (text: string) => {
      const [path, another] = pathsIn(text).filter((candidate) => fits(language, candidate));
      return another ? undefined : path;
    };
    const comment = NAMING_COMMENT.exec(content.split('\n', 1)[0] ?? '')?.[1];
    const [label] = pathsIn(lineBefore).filter((path) => BARE.test(lineBefore.replace(path, '')));
    const name = only(info.replace(':', ' ')) ?? label ?? only(comment ?? '');
    const path = name ?? (language ? [lineBefore, ...requests].map(only).find(Boolean) : undefined);
    const files = name ? named : guessed;
    if (path && content.trim() && content.length > (files.get(path)?.length ?? 0)) files.set(path, content);
  }
  return new Map([...guessed, ...named]);
}

export const writeCalls = (files: Map<string, string>): ToolCall[] =>
  [...files].map(([path, content]) => callOf(writeFileTool, { file_path: path, content }));

/**
 * A builder that has tools, and would end with its code only in its reply, has that code written for it. Only in an
 * empty folder, where a snippet cannot replace a file.
 */
export function withFileBlocksTaken(
  reply: AssistantEntry,
  state: JobState,
  run: Run,
  history: HistoryEntry[],
): AssistantEntry {
  if (state.kind !== 'build' || run.task === null || !reply.content.includes('```')) return reply;
  const { role, base, description } = taskIn(state, run.id);
  const calls = [...history, reply].flatMap((entry) => (entry.role === 'assistant' ? entry.calls : []));
  const hasWorked = calls.some(({ name }) => name !== taskCompleteTool.name && name !== askUserTool.name);
  if (role !== 'builds' || base !== null || hasWorked) return reply;
  const files = filesIn(reply.content, state.brief.idea, description);
  return { ...reply, calls: [...writeCalls(files), ...reply.calls] };
}
