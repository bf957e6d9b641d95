import { createSandbox, type Sandbox } from '@crewline/sandbox';
import { userFilePath, type Settings } from '@crewline/settings';
import { pageCheckerOptions } from '@crewline/tools';
import { statSync } from 'node:fs';
import { resolve } from 'node:path';

export function openSandbox(settings: Settings): Sandbox {
  const { environment } = settings;
  const named = environment.CREWLINE_ENV_FILE;
  // /dev/null and pipes hold nothing, and commands need the first.
  const namedFile = named && statSync(named, { throwIfNoEntry: false })?.isFile() ? [resolve(named)] : [];
  const { programs, packages } = pageCheckerOptions(import.meta.dirname);
  return createSandbox({
    driver: settings.CREWLINE_SANDBOX,
    network: settings.CREWLINE_SANDBOX_NETWORK,
    hidden: [settings.CREWLINE_DATA_DIR, resolve('.env'), userFilePath(environment), ...namedFile],
    programs: { ...programs, 'watch-run': resolve(import.meta.dirname, 'watch-run.js') },
    packages,
  });
}
