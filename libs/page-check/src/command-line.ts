export const USAGE = `Usage: check-page [--serve COMMAND] [--timeout SECONDS] PAGE [STEP...]
PAGE is an HTML file, or the URL or port of a server. Each STEP is one quoted argument:
  click TARGET | type TARGET TEXT | press KEY | expect TEXT | expect TEXT in SELECTOR
  absent TEXT | changed [SELECTOR] | unchanged [SELECTOR]
  dblclick TARGET | hover TARGET | wait SECONDS | reload
A TARGET is visible text, a label, a placeholder or a CSS selector.
changed and unchanged compare with the page just before the latest run of actions.
Example: check-page index.html 'type Name Ada' 'click Greet' 'expect Hello, Ada'`;

export class UsageError extends Error {}

const ACTIONS = ['click', 'dblclick', 'hover', 'type', 'press', 'reload'] as const;
const VERBS = [...ACTIONS, 'expect', 'absent', 'changed', 'unchanged', 'wait'] as const;
export type Verb = (typeof VERBS)[number];

const SYNONYMS = new Map<string, Verb>([
  ...VERBS.map((verb) => [verb, verb] as const),
  ['tap', 'click'],
  ['check', 'click'],
  ['fill', 'type'],
  ['select', 'type'],
  ['see', 'expect'],
  ['expect-not', 'absent'],
]);
export const DURATION = /^([\d.]+)\s*(ms|s|seconds?)?$/;
const COMPARISON = /^(un)?changed$/;
const MAX_STEPS = 200;
const DEFAULT_TIMEOUT_SECONDS = 5;

export interface Step {
  verb: Verb;
  argument: string;
}

export const isAction = ({ verb }: Step) => ACTIONS.some((action) => action === verb);
export const isExpectation = (step: Step) => !isAction(step) && step.verb !== 'wait';

export interface CheckRequest {
  page: string | undefined;
  serve: string | undefined;
  steps: Step[];
  /** How long one step waits for its target or its text. */
  timeoutMs: number;
}

/** `waitSeconds` is the default for --timeout, and is ignored unless it is a number that the option takes. */
export function parseCommandLine(args: string[], waitSeconds?: string): CheckRequest {
  const options = new Map<string, string>();
  const words: string[] = [];
  const rest = [...args];
  for (let arg = rest.shift(); arg !== undefined; arg = rest.shift()) {
    const [, name, inline] = /^--([a-z]+)(?:=(.*))?$/s.exec(arg) ?? [];
    if (name === undefined) {
      words.push(arg);
      continue;
    }
    if (!['serve', 'timeout', 'url', 'port'].includes(name))
      throw new UsageError(`There is no option --${name}.`);
    const value = inline ?? rest.shift();
    if (value === undefined) throw new UsageError(`--${name} needs a value.`);
    options.set(name, value);
  }

  const isAllowed = (value: number) => value > 0 && value <= 120;
  const usual = isAllowed(Number(waitSeconds)) ? waitSeconds : DEFAULT_TIMEOUT_SECONDS;
  const seconds = Number(options.get('timeout') ?? usual);
  if (!isAllowed(seconds)) throw new UsageError('--timeout takes seconds, at most 120.');
  const named = !options.has('url') && !verbOf(words[0] ?? '') ? words.shift() : undefined;
  const port = options.get('port');
  const portAndPath =
    port && !named?.includes('://') ? `${port}/${named?.replace(/^\//, '') ?? ''}` : undefined;
  const steps = joinLooseWords(words).flatMap(splitSteps).map(parseStep);
  if (steps.length > MAX_STEPS) throw new UsageError(`A check has at most ${MAX_STEPS} steps.`);
  return {
    page: options.get('url') ?? portAndPath ?? named,
    serve: options.get('serve'),
    steps,
    timeoutMs: seconds * 1000,
  };
}

function verbOf(text: string): Verb | undefined {
  return SYNONYMS.get(/^\s*([\w-]+):?(?:\s|$)/.exec(text)?.[1]?.toLowerCase() ?? '');
}

/** Takes `click 7 expect 7`, written without quotes, as two steps. */
function joinLooseWords(words: string[]): string[] {
  const steps: string[][] = [];
  for (const word of words) {
    const last = steps.at(-1) ?? [];
    const isLoose = SYNONYMS.has(last[0] ?? '') && last[0] !== 'reload';
    const isWhole = last.length > 1 || COMPARISON.test(last[0] ?? '');
    // In `expect Password changed`, the last word is text.
    const isText = COMPARISON.test(word) && ['expect', 'absent'].includes(verbOf(last[0] ?? '') ?? '');
    const startsStep = isWhole && !isText && verbOf(word) && /^[a-z]/.test(word);
    if (isLoose && !startsStep) last.push(/\s/.test(word) ? `"${word}"` : word);
    else steps.push([word]);
  }
  return steps.map((step) => step.join(' '));
}

/** Takes `click 7; expect 7` as two steps, unless the semicolon is inside quotes. */
function splitSteps(text: string): string[] {
  const steps: string[] = [];
  for (const piece of text.split(/(?=[;\n])/)) {
    const last = steps.at(-1);
    const isQuoted = (last?.split('"').length ?? 1) % 2 === 0;
    if (last === undefined) steps.push(piece);
    else if (!isQuoted && verbOf(piece.slice(1))) steps.push(piece.slice(1));
    else steps[steps.length - 1] = last + piece;
  }
  return steps;
}

function parseStep(text: string): Step {
  const verb = verbOf(text);
  if (!verb) throw new UsageError(`${JSON.stringify(text)} is not a step.`);
  const argument = text.trim().replace(/^\S+\s*/, '');
  if (verb !== 'reload' && !COMPARISON.test(verb) && argument === '')
    throw new UsageError(`"${verb}" needs something after it.`);
  if (verb === 'expect' && unquote(argument).trim() === '') throw new UsageError('"expect" needs some text.');
  if (verb === 'wait' && !DURATION.test(argument))
    return { verb: 'expect', argument: argument.replace(/^for\s+/, '') };
  return { verb, argument };
}

export function unquote(text: string): string {
  return /^(?:"([^"]*)"|'([^']*)'|“([^”]*)”)$/.exec(text)?.slice(1).join('') ?? text;
}
