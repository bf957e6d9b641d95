import { createSandbox, type Sandbox } from '@crewline/sandbox';
import type { Settings } from '@crewline/settings';
import { pageCheckerOptions } from '@crewline/tools';
import { resolve } from 'node:path';

export function openSandbox(settings: Settings): Sandbox {
  return createSandbox({
    driver: settings.CREWLINE_SANDBOX,
    network: settings.CREWLINE_SANDBOX_NETWORK,
    hidden: [settings.CREWLINE_DATA_DIR, resolve('.env')],
    ...pageCheckerOptions(import.meta.dirname),
  });
}
