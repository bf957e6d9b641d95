import { SetupError } from '@crewline/contracts';
import { ALREADY_READ, readSources } from './environment.ts';
import { filesOf, FROM_FILES, stampOf } from './file-stamp.ts';
import { loadSettings, type Settings } from './settings.ts';

/**
 * The settings as their files now have them. After an edit that cannot be read, or that `check` refuses, the
 * last good ones stay, and `problem` says why.
 */
export function liveSettings(first: Settings, check: (settings: Settings) => void) {
  const latest: { settings: Settings; problem: string | null } = { settings: first, problem: null };
  let files = filesOf(first.environment);
  const fromFiles = [ALREADY_READ, FROM_FILES, ...(files?.names ?? [])];
  const shell = Object.fromEntries(
    Object.entries(first.environment).filter(([name]) => !fromFiles.includes(name)),
  );

  return (): Readonly<typeof latest> => {
    const stamp = files && stampOf(files.paths);
    if (!files || stamp === undefined || stamp === files.stamp) return latest;
    files = { ...files, stamp };
    try {
      const settings = loadSettings(readSources(shell).environment);
      check(settings);
      files = filesOf(settings.environment);
      return Object.assign(latest, { settings, problem: null });
    } catch (error) {
      if (!(error instanceof SetupError)) throw error;
      return Object.assign(latest, { problem: error.message });
    }
  };
}
