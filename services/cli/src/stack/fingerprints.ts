import type { Settings } from '@crewline/settings';
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';

/** What a user expects to apply to the command in hand. Agents read these again when their files change. */
const MODEL_SETTING = /^(OPENAI_|CREWLINE_(MODEL_|FALLBACK_|CONTEXT_|TOOL_CALLS))/;
/** And these are read once, at the start. */
const START_SETTING = /^CREWLINE_(RATE_LIMIT_|SANDBOX|BUDGET_|PIPELINE)/;

/** A digest of each setting that is in force, by its name. */
export function fingerprintsOf(atStart: Settings, latest = atStart): Record<string, string> {
  const given = [
    ...Object.entries(atStart.environment).filter(([name]) => START_SETTING.test(name)),
    ...Object.entries(latest.environment).filter(([name]) => MODEL_SETTING.test(name)),
  ];
  if (existsSync(atStart.environment.CREWLINE_CONFIG ?? 'crewline.yaml')) {
    const { defaults: _, prices: __, ...rest } = atStart.config;
    given.push(['crewline.yaml', JSON.stringify([rest, latest.config.defaults, latest.config.prices])]);
  }
  return Object.fromEntries(
    given.map(([name, value]) => [name, createHash('sha256').update(value).digest('hex')]),
  );
}

/** Null unless a running stack would ignore a setting that this command was given. */
export function ignoredSettings(settings: Settings, ofStack: Record<string, string>): string | null {
  const differing = Object.entries(fingerprintsOf(settings)).filter(
    ([name, digest]) => ofStack[name] !== digest,
  );
  if (differing.length === 0) return null;
  const names = differing.map(([name]) => name).join(', ');
  return `The running stack keeps the settings that it started with. Restart it to use your ${names}.`;
}
