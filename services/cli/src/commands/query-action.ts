import type { CrewlineClient } from '@crewline/client';
import { loadSettings } from '@crewline/settings';
import type { Command } from 'commander';
import { connect } from '../stack/connect.ts';
import { columns, print, toJson } from '../terminal/output.ts';
import { exitWith } from './declare.ts';

/** The command prints `text`, or with --json prints `value`. */
export function queryAction<Flags>(
  command: Command,
  read: (client: CrewlineClient, id: string, flags: Flags) => Promise<{ value: unknown; text: string }>,
) {
  command.option('--json', 'print JSON').action(
    exitWith(async () => {
      const flags = command.opts<Flags & { json?: boolean }>();
      await using connection = await connect(loadSettings(), { workers: false });
      const { value, text } = await read(connection.client, command.args[0] ?? '', flags);
      print(flags.json ? toJson(value, 2) : text);
    }),
  );
}

/** Null for an empty list. */
export function pageTable(heads: string[], rows: string[][], next: string | null): string | null {
  return rows.length > 0 ? columns([heads, ...rows]) + (next ? `\nMore: --cursor ${next}` : '') : null;
}
