import { findExecutable } from '@crewline/programs';
import { join } from 'node:path';
import { defaultLimits, type Limits } from '../limits.ts';
import { createAllowList, type AllowList } from '../network/allow-list.ts';
import { realPath } from '../paths.ts';
import type { Environment, SandboxOptions } from '../types.ts';
import { findJvmSettings } from './jvm-settings.ts';
import { writeKit } from './kit.ts';
import type { Pythons } from './pythons.ts';
import { findCertificates, findRegistries, type Registry } from './registries.ts';
import { findToolchains, SYSTEM_PATH } from './toolchains.ts';

/** What is learnt about the machine once, and holds for every command. */
export interface Machine {
  environment: Environment;
  limits: Limits;
  shell: string;
  /** Only the executor may enter it. */
  privateFolder: string;
  kitFolder: string;
  /** Each has an empty folder in the kit's node_modules, for the driver to fill. */
  packages: Record<string, string>;
  readable: string[];
  hidden: string[];
  pythons: Pythons;
  binFolders: string[];
  variables: Record<string, string>;
  allowList: AllowList;
}

export async function surveyMachine(options: SandboxOptions, privateFolder: string): Promise<Machine> {
  const { environment = process.env, programs = {}, packages = {} } = options;
  const [toolchains, registries] = await Promise.all([
    findToolchains(environment),
    options.network === 'none' ? [] : findRegistries(environment, privateFolder),
  ]);
  const certificates = findCertificates(environment);
  const jvm = findJvmSettings(toolchains.executables, environment);
  const readable = [
    ...toolchains.readable,
    ...jvm.readable,
    ...Object.values(certificates),
    ...registries.flatMap(({ certificateFile }) => certificateFile ?? []),
  ];
  // An executor that was started in a toolchain's own folder must not hide the toolchain.
  const hidden = (options.hidden ?? []).flatMap((folder) => {
    const path = realPath(folder);
    return path && (path === '/usr' || readable.includes(path))
      ? (realPath(join(path, '.env')) ?? [])
      : (path ?? []);
  });

  const kitFolder = join(privateFolder, 'kit');
  const aliases = {
    ...toolchains.pythons.aliases,
    ...aliasesFor(registries, [...toolchains.binFolders, SYSTEM_PATH].join(':')),
  };
  await writeKit(kitFolder, {
    ...toolchains,
    aliases,
    scripts: jvm.scripts,
    programs,
    packages: Object.keys(packages),
  });

  return {
    environment,
    limits: { ...defaultLimits, ...options.limits },
    shell: findExecutable('bash', SYSTEM_PATH) ?? '/bin/sh',
    privateFolder,
    kitFolder,
    packages,
    readable,
    hidden: [...hidden, ...toolchains.settingsFiles],
    pythons: toolchains.pythons,
    binFolders: toolchains.binFolders,
    variables: {
      ...certificates,
      ...jvm.variables,
      ...Object.fromEntries(registries.flatMap(({ variables }) => Object.entries(variables))),
    },
    allowList: createAllowList(options.network, registries, environment),
  };
}

function aliasesFor(registries: Registry[], searchPath: string): Record<string, string[]> {
  const mirror = registries.find((registry) => registry.mirror)?.mirror;
  const cargo = findExecutable('cargo', searchPath);
  if (!mirror || !cargo) return {};
  const settings = ['source.crates-io.replace-with="mirror"', `source.mirror.registry="sparse+${mirror}"`];
  return { cargo: [cargo, ...settings.flatMap((setting) => ['--config', setting])] };
}
