// Checks, installs and hooks run in the sandbox through these.
import { mergeSetups, runCommandTool } from '@crewline/contracts';
import { Installer } from '@crewline/environment';
import { setupOf } from '@crewline/pipeline';
import type { CheckSite } from '@crewline/verification';
import type { Cache } from '@crewline/workspace';
import { ConfirmationNeeded, permissionFor, requireSandbox } from './permission.ts';
import type { BuildInput, StepInput } from './step-input.ts';

export type ProjectInput = BuildInput<'sandbox' | 'policy' | 'files'>;

/** What ran with credentials must not have been written by another job's agents, nor be read by them. */
export function cacheOf({ state, folder, files }: StepInput<'files'>): Cache {
  return state.kind === 'build' && !state.brief.credentials ? files.cache(state.owner) : folder.cache;
}

/** `found` holds commands that an agent wrote, so no credentials go with them. */
export async function checkSite(
  input: ProjectInput,
  found = input.state.baseline?.found,
): Promise<CheckSite> {
  const { state, step, folder, files, sandbox, signal, secrets } = input;
  const { owner, brief, project } = state;
  const installer = new Installer({
    sandbox,
    signal,
    folder,
    given: mergeSetups(found, setupOf(state)),
    lane: step.lane,
    base: project.base,
    cache: cacheOf(input),
    credentials:
      (brief.credentials && !found && (await files.uploads.readFiles(owner, brief.credentials))) || {},
    hide: (text) => secrets.hide(text),
  });
  // A step starts anew after each answer, so a later question must also hold what was allowed before it.
  const asked = new Set<string>();
  const callOf = (command: string) => ({ name: runCommandTool.name, arguments: { command } });
  return {
    installer,
    async refusalFor(commands) {
      await requireSandbox(sandbox);
      for (const command of commands) asked.add(command);
      const permissions = commands.map((command) =>
        permissionFor(input, callOf(command), runCommandTool.impact),
      );
      const refusal = permissions.find((permission) => permission.kind === 'deny');
      const wasDenied = state.decisions[step.lane]?.approved === false;
      if (refusal || wasDenied) return refusal?.reason ?? 'the user denied it';
      if (permissions.some(({ kind }) => kind === 'ask'))
        throw new ConfirmationNeeded([...asked].map(callOf));
      return null;
    },
  };
}
