import { VARIABLE_REFERENCE as VARIABLE, type Environment, type McpServerConfig } from '@crewline/settings';

export interface ProgramAddress {
  kind: 'program';
  command: string;
  args: string[];
  env: Record<string, string>;
  cwd: string | undefined;
}

export interface WebAddress {
  kind: 'http' | 'sse';
  url: URL;
  headers: Record<string, string>;
}

type Word = string | number | boolean;

const INHERITED = ['HOME', 'LANG', 'LOGNAME', 'PATH', 'SHELL', 'TMPDIR', 'TZ', 'USER'];
/** A shorter value is no secret, and may be part of any word. */
const SHORTEST_SECRET = 8;

/** Where a server is, with its variables filled in. Throws if one is missing. */
export function addressOf(config: McpServerConfig, environment: Environment): ProgramAddress | WebAddress {
  const fill = (word: Word) =>
    String(word).replace(VARIABLE, (_, name: string, fallback: string | undefined) => {
      if (name === 'OPENAI_API_KEY')
        throw new Error('the model key is given to no server; put a key for it in another variable');
      const value = Object.hasOwn(environment, name) ? environment[name] : fallback;
      if (value === undefined) throw new Error(`${name} is not set; set it in the environment or in .env`);
      return value;
    });
  const fillAll = (words: Record<string, Word> = {}) =>
    Object.fromEntries(Object.entries(words).map(([name, word]) => [name, fill(word)]));

  if (config.command !== undefined) {
    const inherited = Object.entries(environment).filter(([name]) => INHERITED.includes(name));
    return {
      kind: 'program',
      command: fill(config.command),
      args: (config.args ?? []).map(fill),
      env: { ...Object.fromEntries(inherited), ...fillAll(config.env) },
      cwd: config.cwd && fill(config.cwd),
    };
  }
  const url = URL.parse(fill(config.url ?? ''));
  if (!url || !/^https?:$/.test(url.protocol)) throw new Error('its url is not a valid http or https URL');
  if (url.username || url.password) throw new Error('its url holds a password; use an Authorization header');
  return { kind: config.type === 'sse' ? 'sse' : 'http', url, headers: fillAll(config.headers) };
}

/** Errors and logs may quote a header or an argument: this puts each variable's name back for its value. */
export function withoutSecrets(text: string, config: McpServerConfig, environment: Environment): string {
  const names = [...JSON.stringify(config).matchAll(VARIABLE)].map(([, name = '']) => name);
  return names.reduce((hidden, name) => {
    const value = environment[name] ?? '';
    return value.length < SHORTEST_SECRET ? hidden : hidden.replaceAll(value, () => `\${${name}}`);
  }, text);
}
