import { mkdir, rmdir, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import type { Places } from '../command-environment.ts';
import type { Machine } from '../machine/machine.ts';
import { shellLine, type DriverFactory, type LaunchRequest } from './driver.ts';

/** For a driver that mounts nothing, so that a command sees each folder under its real path. */
export async function realPlaces(machine: Machine, request: LaunchRequest): Promise<Places> {
  const home = join(request.scratchFolder, 'home');
  const temporary = join(request.scratchFolder, 'tmp');
  await Promise.all([mkdir(home), mkdir(temporary)]);
  return {
    home,
    temporary,
    cache: request.cacheFolder,
    drop: request.dropFolder,
    kit: machine.kitFolder,
    tools: request.tools?.folder,
  };
}

export async function linkPackages({ packages, kitFolder }: Machine): Promise<void> {
  for (const [name, folder] of Object.entries(packages)) {
    const place = join(kitFolder, 'node_modules', name);
    await rmdir(place);
    await symlink(folder, place);
  }
}

/** No isolation: only the clean environment, the time limit and the end of the process group remain. */
export const bareDriver: DriverFactory = async (machine) => {
  await linkPackages(machine);
  const machineProxies = Object.entries(machine.environment).flatMap(([name, value]) =>
    /^(https?|no)_proxy$/i.test(name) && value ? [[name, value] as const] : [],
  );
  return {
    remedy: 'Check that /bin/sh works.',
    async launch(request) {
      const variables = request.variables(await realPlaces(machine, request));
      const env = {
        ...Object.fromEntries(machineProxies),
        ...variables,
        PATH: `${variables.PATH}:${machine.environment.PATH ?? ''}`,
        ...request.commandVariable,
      };
      return { commandLine: shellLine(machine, request.folder, request.cwd), env, cwd: request.folder };
    },
  };
};
