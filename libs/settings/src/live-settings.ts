import { agentNames, SetupError, TESTER_AGENT } from '@crewline/contracts';
import { ALREADY_READ, readSources } from './environment.ts';
import { filesOf, FROM_FILES, stampOf } from './file-stamp.ts';
import { modelFor } from './model-settings.ts';
import { loadSettings, type Settings } from './settings.ts';

/**
 * The settings as their files now have them. After an edit that cannot be read, the
 * last good ones stay, and `problem` says why.
 */
export function liveSettings(first: Settings) {
  const latest: { settings: Settings; problem: string | null } = { settings: first, problem: null };
  let files = filesOf(first.environment);
  const fromFiles = [ALREADY_READ, FROM_FILES, ...(files?.names ?? [])];
  const shell = Object.fromEntries(
    Object.entries(first.environment).filter(([name]) => !fromFiles.includes(name)),
  );

  return (): Readonly<typeof latest> => {
    if (!files) return latest;
    const stamp = stampOf(files.paths);
    if (stamp === files.stamp) return latest;
    files = { ...files, stamp };
    try {
      const settings = loadSettings(readSources(shell).environment);
      requireUnmovedKeys(first, settings);
      files = filesOf(settings.environment);
      return Object.assign(latest, { settings, problem: null });
    } catch (error) {
      if (!(error instanceof SetupError)) throw error;
      return Object.assign(latest, { problem: error.message });
    }
  };
}

/** Throws for a key that is written wrongly. */
export function endpointsOf(settings: Settings) {
  return [...agentNames, TESTER_AGENT, ...Object.keys(settings.config.agents)]
    .map((name) => modelFor(settings, name))
    .flatMap((choice) => (choice.ok ? [choice.endpoint, choice.fallback?.endpoint ?? []].flat() : []))
    .map(({ apiKey, baseUrl }) => ({ apiKey, origin: new URL(baseUrl).origin }));
}

/** A key must not go to a new host: an edit may be half done, or may leave a key of the environment in force. */
function requireUnmovedKeys(first: Settings, edited: Settings): void {
  const known = endpointsOf(first);
  for (const { apiKey, origin } of endpointsOf(edited)) {
    const earlier = known.filter((endpoint) => apiKey && endpoint.apiKey === apiKey);
    if (earlier.length > 0 && !earlier.some((endpoint) => endpoint.origin === origin))
      throw new SetupError(
        `${origin} would get the key that was given for ${earlier[0]?.origin}. Change the key too, or restart.`,
      );
  }
}
