import { isRecord, parseJson } from '../json.ts';

export type ResponseHeaders = Record<string, string | undefined>;

/** An endpoint's error, whatever its envelope. */
export interface Failure {
  /** The response's, or the one named by an error inside a 200; else undefined. */
  status: number | undefined;
  headers: ResponseHeaders;
  /** The sentences, for people. Not yet safe to show. */
  message: string;
  /** The sentences, codes and figures together, for matching. */
  text: string;
  /** The call that the server refused to pass on. */
  failedGeneration?: string;
  filteredCategories: string[];
}

const MAX_DEPTH = 10;
const MAX_TEXT_CHARACTERS = 8000;
const SENTENCES = new Set([
  '',
  'message',
  'msg',
  'error',
  'errors',
  'detail',
  'details',
  'raw',
  'title',
  'loc',
]);
const CODES = new Set(['code', 'type', 'status', 'status_code', 'statusCode', 'param']);
/** These echo the request, whose words must not be taken for the server's. */
const ECHOES = new Set(['input', 'ctx', 'body', 'request', 'flagged_input', 'previous_errors', 'user_id']);
const PYTHON_ECHO = /'input': [^]*?(?=\}, \{'type'|$)/g;

export function readFailure(httpStatus: number, headers: ResponseHeaders, body: unknown): Failure {
  const failure: Failure = {
    status: httpStatus >= 300 ? httpStatus : undefined,
    headers,
    message: '',
    text: '',
    filteredCategories: [],
  };
  const sentences = new Set<string>();
  const facts = new Set<string>();

  function visit(key: string, value: unknown, depth: number): void {
    if (depth > MAX_DEPTH || ECHOES.has(key)) return;
    if (key === 'failed_generation')
      failure.failedGeneration = typeof value === 'string' ? value : JSON.stringify(value);
    else if (key === 'loc' && Array.isArray(value)) sentences.add(value.join('.'));
    else if (Array.isArray(value)) for (const item of value) visit(key, item, depth + 1);
    else if (isRecord(value)) {
      if (value.filtered === true) failure.filteredCategories.push(key);
      for (const [name, field] of Object.entries(value)) visit(name, field, depth + 1);
    } else if (typeof value === 'string' || typeof value === 'number') {
      const nested = /^\s*[{[]/.test(String(value)) ? parseJson(String(value)) : undefined;
      if (nested === undefined) note(key, String(value));
      else visit(key, nested, depth + 1);
    }
  }

  function note(key: string, value: string): void {
    if (CODES.has(key) && /^[45]\d\d$/.test(value)) failure.status ??= Number(value);
    if (SENTENCES.has(key)) sentences.add(plainText(value.slice(0, MAX_TEXT_CHARACTERS)));
    else facts.add(CODES.has(key) ? value : `${key}: ${value}`);
  }

  // An error status may come with its body framed as an event.
  visit(
    '',
    typeof body === 'string' ? (body.match(/^(?:event: ?\w+\s+)?data: ?(\{.*)/)?.[1] ?? body) : body,
    0,
  );
  const said = [...sentences].filter(Boolean).join(' ').slice(0, MAX_TEXT_CHARACTERS);
  const known = [...facts].join('\n').slice(0, MAX_TEXT_CHARACTERS);
  return { ...failure, message: said || known, text: `${said}\n${known}` };
}

function plainText(text: string): string {
  if (!/^\s*<(!doctype|html|head|body)/i.test(text)) return text.replace(PYTHON_ECHO, '');
  return text.match(/<(?:title|h1|pre)>(?!Error<)([^<]+)/i)?.[1] ?? 'a web page';
}

/** The first number that one of the patterns catches. */
export function numberIn(text: string, ...patterns: RegExp[]): number | undefined {
  const digits = patterns.map((pattern) => text.match(pattern)?.[1]).find(Boolean);
  return digits === undefined ? undefined : Number(digits.replaceAll(',', ''));
}
