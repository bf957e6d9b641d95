import { plural, SetupError } from '@crewline/contracts';
import type { Recovered } from '@crewline/runtime';
import { loadSettings } from '@crewline/settings';
import type { Command } from 'commander';
import { withStores } from '../open-stores.ts';
import { print, toJson } from '../terminal/output.ts';
import { addCommand, exitWith } from './declare.ts';

async function recoverStores({ json }: { json?: boolean }): Promise<void> {
  const settings = loadSettings();
  if (settings.CREWLINE_URL && !settings.REDIS_URL) {
    throw new SetupError(
      "This works on Redis and the data folder themselves. Run it with a tool executor's settings, as with `docker compose run --rm tool-executor recover`.",
    );
  }
  const recovered = await withStores(settings, (pairing, { recover }) => recover(pairing));
  print(
    json
      ? toJson(recovered, 2)
      : describe(recovered, settings.CREWLINE_STORE_URL ?? settings.CREWLINE_DATA_DIR),
  );
}

function describe({ restored, cancelled, unfinished }: Recovered, store: string): string {
  return [
    `Redis and ${store} are paired.`,
    ...(restored.length > 0 ? [`Listed ${plural(restored.length, 'finished job')} again.`] : []),
    ...cancelled.map((id) => `Cancelled ${id}, whose files are gone.`),
    ...unfinished.map(
      (id) => `${id} was open when Redis was lost, and cannot go on. Its files are in jobs/${id}.`,
    ),
  ].join('\n');
}

export function addRecoverCommand(program: Command): void {
  addCommand(program, 'recover', 'go on with what is left after Redis or the data folder was lost', 'recover')
    .option('--json', 'print what was done as JSON')
    .action(exitWith(recoverStores));
}
