import { SetupError } from '@crewline/contracts';
import { parse } from 'dotenv';
import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import { readTextFile } from './text-file.ts';

export type Environment = Record<string, string>;

const OUR_NAME = /\b(?:OPENAI|CREWLINE)_[A-Z_]+\b/;
/** dotenv would cut this at the `#`, and leave a part of the password as the host. */
const URL_WITH_HASH = /=[ \t]*(\w+:\/\/[^\s'#]*#[^\s']*@[^\s']*)/g;

/** The file that holds a user's settings for every folder. */
export function userFilePath({ XDG_CONFIG_HOME: base, HOME: home }: NodeJS.ProcessEnv): string {
  return join(base && isAbsolute(base) ? base : join(home || homedir(), '.config'), 'crewline', '.env');
}

/** An empty value counts as unset. */
export function withoutBlanks(variables: NodeJS.ProcessEnv): Environment {
  return Object.fromEntries(
    Object.entries(variables).flatMap(([name, value]) => (value?.trim() ? [[name, value.trim()]] : [])),
  );
}

/** Null if there is no such file. */
export function readEnvFile(path: string): Environment | null {
  const text = readTextFile(path);
  if (text === null) return null;
  // Word processors and chat programs curl quotes and add spaces that cannot be seen.
  const tidy = text
    .replace(/[“”]/g, '"')
    .replace(/[‘’]/g, "'")
    .replace(/[\u200b\ufeff]/g, '');
  const values = parse(tidy.replace(URL_WITH_HASH, "='$1'"));
  tidy.split('\n').forEach((line, index) => {
    const name = OUR_NAME.exec(line.split(/[#=]/, 1)[0] ?? '')?.[0];
    if (name && !(name in values))
      throw new SetupError(`${path}, line ${index + 1}: write it as ${name}=value.`);
  });
  return withoutBlanks(values);
}
