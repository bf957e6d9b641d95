// Finds the commands in documents that run a project's own program with arguments.
import { shellQuote } from '@crewline/contracts';
import type { Start } from '@crewline/ecosystems';
import { parse } from 'shell-quote';

export interface Example {
  /** The start command with the example's arguments. Every word that a document gave is quoted anew. */
  command: string;
  words: string[];
  /** It is the PRD's own Example. */
  isPromised: boolean;
}

const MAX_EXAMPLES = 4;
const MAX_EXPORTS = 20;
/** These take what follows for options of their own. */
const NEEDS_DASHES = /(^| )(npm (start|run \S+)|cargo run)$/;
const TAKES_NO_ARGUMENTS = /(^| )(mvn \S+|\S*gradlew? run)$/;
const LAUNCHER = /^((uv|poetry|pipenv) run|npx|python3?|node)$/;
/** Without those that would choose which code runs. */
const SETTING = /^(?!(PATH|NODE_OPTIONS|BASH_ENV|ENV)=|(DY)?LD_)[A-Z][A-Z\d_]*=/;
const PLACEHOLDER = /^\[.*\]$|\.\.\.$|^[A-Z_]{4,}$/;

const quote = (word: string) => (/^--?[\w.=/-]*$/.test(word) ? word : shellQuote(word));

export function findExamples(start: Start, documents: string[]): Example[] {
  if (TAKES_NO_ARGUMENTS.test(start.command)) return [];
  const promised = documents.flatMap((text) =>
    [...text.matchAll(/^\W*Example\W*?:[*_\s]*`([^`\n]+)`/gm)].map(([, line = '']) => line),
  );
  // The Example may show another of the project's programs, which needs the same variables.
  const borrowed = promised.map((line) => `export ${line}\n${start.command.split(' && ').at(-1)}`);
  const examples = new Map<string, Example>();
  for (const [index, { line, exported }] of [...promised, ...borrowed, ...documents]
    .flatMap(linesOf)
    .entries()) {
    const isPromised = index < promised.length;
    const example = line.length < 500 && readExample(start, line, exported, isPromised);
    if (example && !examples.has(example.command)) examples.set(example.command, example);
  }
  // Asking for help shows least about a program.
  const isHelp = ({ words }: Example) => Number(/^(-h|--help|help|--version)$/.test(words.at(-1) ?? ''));
  return [...examples.values()].toSorted((a, b) => isHelp(a) - isHelp(b)).slice(0, MAX_EXAMPLES);
}

/** Each line and piece of code, with the variables that the lines before it export. */
function linesOf(document: string): { line: string; exported: string[] }[] {
  let exported: string[] = [];
  return document
    .split('\n')
    .flatMap((line) => [line, ...[...line.matchAll(/`([^`]+)`/g)].map(([, code = '']) => code)])
    .map((text) => {
      const line = text.trim().replace(/^\$ | &$/g, '');
      const words = line.startsWith('export ') ? (split(line)?.[0]?.words ?? []) : [];
      if (words.length > 0)
        exported = [...exported, ...words.filter((word) => SETTING.test(word))].slice(-MAX_EXPORTS);
      return { line, exported };
    });
}

/** Takes `NAME=VALUE PROGRAM WORDS`, with `echo WORDS |` before it or `< FILE` after it, and no other shell syntax. */
function readExample(start: Start, line: string, exported: string[], isPromised: boolean): Example | null {
  const pieces = split(line);
  const shape = pieces?.map(({ operator }) => operator).join('');
  if (!pieces || !['', '|', '<'].includes(shape ?? '')) return null;
  const [first = [], second = []] = pieces.map(({ words }) => words);
  if (shape === '|' && !/^(echo|printf|cat)$/.test(first[0] ?? '')) return null;
  if (shape === '<' && second.length !== 1) return null;
  const own = shape === '|' ? second : first;
  const settings = own.slice(
    0,
    Math.max(
      0,
      own.findIndex((word) => !SETTING.test(word)),
    ),
  );
  const words = argumentsOf(start, own.slice(settings.length));
  if (!words || (words.length + exported.length + settings.length === 0 && !shape)) return null;
  if (!isPromised && words.some((word) => PLACEHOLDER.test(word))) return null;

  const dashes = words.length > 0 && NEEDS_DASHES.test(start.command) ? ['--'] : [];
  const assignments = [...exported, ...settings].map((word) =>
    word.replace(/=(.*)/s, (_, value: string) => `=${shellQuote(value)}`),
  );
  const steps = start.command.split(' && ');
  const last = [...assignments, steps.pop(), ...dashes, ...words.map(quote)].join(' ');
  const call = [...steps, last].join(' && ');
  const [before, after] = [first, second].map((some) => some.map(quote).join(' '));
  const piped = `${before} | ${call.includes('&&') ? `(${call})` : call}`;
  return {
    command: shape === '|' ? piped : shape === '<' ? `${call} < ${after}` : call,
    words: [...(shape === '|' ? first.slice(1) : second), ...words],
    isPromised,
  };
}

/** The words between operators, each run with the operator before it. */
function split(line: string): { operator: string; words: string[] }[] | null {
  const pieces = [{ operator: '', words: [] as string[] }];
  try {
    for (const entry of parse(line, (name) => `$${name}`)) {
      if (typeof entry === 'string') pieces.at(-1)?.words.push(entry);
      else if ('pattern' in entry) pieces.at(-1)?.words.push(entry.pattern);
      else if ('op' in entry) pieces.push({ operator: entry.op, words: [] });
    }
  } catch {
    return null;
  }
  return pieces;
}

/** Null if the words call another program. */
function argumentsOf({ command, aliases }: Start, words: string[]): string[] | null {
  const given = withoutLauncher(words);
  const names = [command.split(' && ').at(-1) ?? '', ...aliases].map((name) =>
    withoutLauncher(split(name)?.[0]?.words ?? []),
  );
  for (const wanted of names.toSorted((a, b) => b.length - a.length)) {
    if (wanted.length === 0 || wanted.some((word, index) => plain(word) !== plain(given[index] ?? '')))
      continue;
    return given.slice(wanted.length + (given[wanted.length] === '--' ? 1 : 0));
  }
  return null;
}

const plain = (word: string) => word.replace(/^(\.\/)?(\.?venv\/bin\/)?/, '');

function withoutLauncher(words: string[]): string[] {
  const length = [1, 2].find((count) => LAUNCHER.test(plain(words.slice(0, count).join(' '))));
  return length && words.length > 0 ? withoutLauncher(words.slice(length)) : words;
}
