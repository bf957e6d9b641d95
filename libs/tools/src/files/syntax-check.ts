import { basename } from 'node:path';
import type { ParserOptions } from '@babel/parser';
import { errorMessage } from '@crewline/contracts';
import { execa } from 'execa';
import stripJsonComments from 'strip-json-comments';
import * as z from 'zod';
import { limits } from './limits.ts';

interface SyntaxFault {
  message: string;
  line: number | null;
}

/** Describes the first syntax error, without running the file. Null if there is none, or no way to tell. */
export async function syntaxProblem(path: string, text: string): Promise<string | null> {
  const name = basename(path).toLowerCase();
  const checker = checkers.find(([names]) => names.test(name))?.[1];
  const fault = await checker?.(text, path);
  if (!fault) return null;
  const message = fault.message.slice(0, 300);
  if (fault.line === null) return message;
  const source = text.split('\n')[fault.line - 1]?.trimEnd().slice(0, 200);
  return `line ${fault.line}: ${message}${source ? `\n${source}` : ''}`;
}

type Checker = (text: string, path: string) => SyntaxFault | null | Promise<SyntaxFault | null>;

/** JSON is parsed quickly at any size, and a notebook with pictures is large. Code is not. */
function ifSmall(checker: Checker): Checker {
  return (text, path) => (Buffer.byteLength(text) > limits.syntaxCheckBytes ? null : checker(text, path));
}

const checkers: [names: RegExp, Checker][] = [
  [/\.json$/, (text, path) => checkJson(allowsComments.test(path) ? withoutComments(text) : text)],
  [/\.(ipynb|webmanifest|geojson|topojson|jsonld|har|sarif|gltf|avsc|arb|xcstrings|tfstate)$/, checkJson],
  [/\.(js|css)\.map$|^(composer|pipfile|flake|deno)\.lock$/, checkJson],
  [
    /\.(jsonc|code-workspace|code-snippets|babelrc|swcrc|jshintrc)$/,
    (text) => checkJson(withoutComments(text)),
  ],
  [/\.(jsonl|ndjson)$/, checkJsonLines],
  [/\.jsx?$/, ifSmall((text) => checkJavaScript(text, 'unambiguous'))],
  [/\.mjs$/, ifSmall((text) => checkJavaScript(text, 'module'))],
  [/\.cjs$/, ifSmall((text) => checkJavaScript(text, 'script'))],
  [/\.py$/, ifSmall(checkPython)],
];

const allowsComments =
  /(^|\/)(\.(vscode|devcontainer|zed)\/.*|([jt]sconfig|appsettings|\.\w+rc)[^/]*|\.?devcontainer|deno|turbo|nx|tslint|typedoc|api-extractor|cspell|launchSettings)\.json$/;

function withoutComments(text: string): string {
  return stripJsonComments(text, { trailingCommas: true });
}

function checkJson(text: string): SyntaxFault | null {
  try {
    JSON.parse(text);
    return null;
  } catch (error) {
    const [message = '', position] = errorMessage(error).split(/ at position (\d+)/);
    return { message, line: position ? text.slice(0, Number(position)).split('\n').length : null };
  }
}

function checkJsonLines(text: string): SyntaxFault | null {
  for (const [index, line] of text.split('\n').entries()) {
    const fault = line.trim() === '' ? null : checkJson(line);
    if (fault) return { ...fault, line: index + 1 };
  }
  return null;
}

const babelError = z.object({ loc: z.object({ line: z.number() }) });

async function checkJavaScript(
  text: string,
  sourceType: ParserOptions['sourceType'],
): Promise<SyntaxFault | null> {
  // It is large, and many projects have no JavaScript.
  const { parse } = await import('@babel/parser');
  try {
    parse(text, {
      sourceType,
      allowReturnOutsideFunction: sourceType !== 'module',
      attachComment: false,
      plugins: [
        'jsx',
        'decorators',
        'decoratorAutoAccessors',
        ...(text.includes('@flow') ? ['flow' as const] : []),
      ],
    });
    return null;
  } catch (error) {
    // An error without a position is the parser running out of stack, which says nothing of the code.
    const line = babelError.safeParse(error).data?.loc.line;
    return line === undefined ? null : { message: errorMessage(error).replace(/ \(\d+:\d+\)$/, ''), line };
  }
}

const compilePython = `
import json, sys
try:
    compile(sys.stdin.buffer.read(), "file", "exec", dont_inherit=True)
except (SyntaxError, ValueError) as error:
    message = "%s (Python %d.%d)" % (getattr(error, "msg", error), *sys.version_info[:2])
    print(json.dumps({"message": message, "line": getattr(error, "lineno", None) or None}))
`;

const pythonFault = z.object({ message: z.string(), line: z.number().nullable() });

/** Python runs isolated and away from the workspace, so it can import nothing that a model wrote. */
async function checkPython(text: string): Promise<SyntaxFault | null> {
  const { failed, stdout } = await execa('python3', ['-I', '-S', '-c', compilePython], {
    input: text,
    cwd: '/',
    stderr: 'ignore',
    reject: false,
    timeout: 20_000,
  });
  return failed || !stdout.startsWith('{') ? null : pythonFault.parse(JSON.parse(stdout));
}
