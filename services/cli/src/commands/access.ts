// The commands that let the owner in.
import { SetupError } from '@crewline/contracts';
import { ensureAccessKey, loadSettings, modelProblem, readAccessKey } from '@crewline/settings';
import type { Command } from 'commander';
import { once } from 'node:events';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { dashboardLink } from '../dashboard-link.ts';
import { connect } from '../stack/connect.ts';
import { prepareDataFolder } from '../stack/data-folder.ts';
import { onInterrupt } from '../terminal/interrupts.ts';
import { note, print } from '../terminal/output.ts';
import { addCommand, exitWith } from './declare.ts';

async function printKey(): Promise<void> {
  const settings = loadSettings();
  if (settings.CREWLINE_ACCESS_KEYS.length > 0)
    throw new SetupError('CREWLINE_ACCESS_KEYS is set, so no key is generated. Use one of those.');
  print(readAccessKey(settings.CREWLINE_DATA_DIR) ?? ensureAccessKey(settings.CREWLINE_DATA_DIR));
}

/** Every account can read a browser's arguments, so it is given a private page that leads to the link. */
function writeRedirect(dataFolder: string, link: string): string {
  prepareDataFolder(dataFolder);
  const path = join(dataFolder, 'open.html');
  const target = link.replaceAll('&', '&amp;').replaceAll('"', '&quot;');
  rmSync(path, { force: true });
  writeFileSync(path, `<!doctype html>\n<meta http-equiv="refresh" content="0;url=${target}">\n`, {
    mode: 0o600,
  });
  return pathToFileURL(path).href;
}

async function openDashboard(job: string | undefined): Promise<void> {
  const settings = loadSettings();
  const interrupt = onInterrupt();
  await using connection = await connect(settings, { workers: !modelProblem(settings), signal: interrupt });
  // A wrong id, address or key is easier to understand here than in the browser.
  await (job ? connection.client.job(job) : connection.client.jobs({ limit: 1 }));
  const link = dashboardLink(connection, job);
  const page = writeRedirect(settings.CREWLINE_DATA_DIR, link);
  print(`If no browser opens, go to ${link}`);
  const { default: open } = await import('open');
  // On a machine with no browser, the printed link is the way in.
  await open(page).catch(() => {});
  if (connection.isLasting || interrupt.aborted) return;
  note('The dashboard is served until you press Ctrl-C.');
  await once(interrupt, 'abort');
}

export function addAccessCommands(program: Command): void {
  addCommand(program, 'key', "print the access key of this data folder's stack", 'key').action(
    exitWith(printKey),
  );
  addCommand(program, 'open [job]', 'open the dashboard, signed in', 'open job_01k…').action(
    exitWith(openDashboard),
  );
}
