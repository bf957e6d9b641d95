import * as z from 'zod';
import type { Ecosystem } from '../ecosystem.ts';
import { parsePackageJson } from './package-json.ts';

const RUNNER_SETTINGS = ['jest', 'mocha', 'ava', 'tap', 'vitest', 'c8', 'nyc'];
/** New code may need these as they are now. */
const NOT_FOR_TESTS =
  /^(pre|post)?(build|compile|bundle|start|dev|serve|install|prepare|pack|publish|release)/;

export const testScripts: Ecosystem['testScripts'] = { file: /^package\.json$/, restore };

function restore(text: string, earlierText: string): string | null {
  const [now, earlier] = [fieldsOf(text), fieldsOf(earlierText)];
  const old = Object.entries(parsePackageJson(earlierText).scripts).filter(
    ([name, script]) => !NOT_FOR_TESTS.test(name) && !/no test specified/.test(script),
  );
  if (!now || !earlier || old.length === 0) return null;
  const { scripts } = parsePackageJson(text);
  const isHook = (name: string) => old.some(([other]) => name === `pre${other}` || name === `post${other}`);
  const restored = { ...scripts, ...Object.fromEntries(old) };
  for (const name of Object.keys(scripts))
    if (isHook(name) && !old.some(([other]) => other === name)) delete restored[name];
  const settings = Object.fromEntries(RUNNER_SETTINGS.map((key) => [key, earlier[key]]));
  const result = JSON.stringify({ ...now, ...settings, scripts: restored }, null, 2);
  return result === JSON.stringify(now, null, 2) ? null : `${result}\n`;
}

function fieldsOf(text: string): Record<string, unknown> | null {
  try {
    return z.record(z.string(), z.unknown()).parse(JSON.parse(text));
  } catch {
    return null;
  }
}
