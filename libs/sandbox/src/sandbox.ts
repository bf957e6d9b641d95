import { errorMessage, oneLine, SetupError } from '@crewline/contracts';
import { makePrivateFolder, removePrivateFolder } from '@crewline/programs';
import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { bareDriver } from './drivers/bare.ts';
import { bubblewrapDriver } from './drivers/bubblewrap.ts';
import type { DriverFactory } from './drivers/driver.ts';
import { sandboxRuntimeDriver } from './drivers/sandbox-runtime.ts';
import { execute, type PreparedSandbox } from './execute.ts';
import { surveyMachine } from './machine/machine.ts';
import { PipeSupply } from './output/pipes.ts';
import { giveToSandboxUser, isRoot } from './sandbox-user.ts';
import type { Command, CommandResult, Sandbox, SandboxOptions } from './types.ts';

const drivers = new Map<string, DriverFactory>([
  ['bubblewrap', bubblewrapDriver],
  ['sandbox-runtime', sandboxRuntimeDriver],
  ['none', bareDriver],
]);

const TRIAL_TIMEOUT_MS = 60_000;

/** Cheap: the machine is surveyed at the first `problem()` or `run()`. */
export function createSandbox(options: SandboxOptions): Sandbox {
  return new LazySandbox(options);
}

class LazySandbox implements Sandbox {
  readonly isolated: boolean;
  readonly hasFixedPaths: boolean;
  readonly reachesRegistries: boolean;
  readonly hidden: readonly string[];
  readonly #options: SandboxOptions;
  readonly #changesUser: boolean;
  readonly #running = new Map<AbortController, Promise<unknown>>();
  #prepared: Promise<PreparedSandbox> | undefined;
  #isClosed = false;

  constructor(options: SandboxOptions) {
    this.#options = options;
    this.isolated = options.driver !== 'none';
    this.hasFixedPaths = driverName(options) === 'bubblewrap';
    this.reachesRegistries = [options.network].flat().includes('registries');
    this.hidden = options.hidden ?? [];
    this.#changesUser = this.isolated && isRoot() && process.platform === 'linux';
  }

  problem(): Promise<string | null> {
    return this.#ready().then(() => null, errorMessage);
  }

  async adopt(folder: string): Promise<void> {
    if (this.#changesUser) await giveToSandboxUser(folder);
  }

  async run(command: Command): Promise<CommandResult> {
    // AbortSignal.any would do, but on Node 20 it leaks for as long as one of its sources lives.
    const controller = new AbortController();
    const abort = () => controller.abort();
    command.signal.addEventListener('abort', abort);
    if (command.signal.aborted) abort();
    const result = this.#ready().then((prepared) =>
      execute(prepared, { ...command, signal: controller.signal }),
    );
    this.#running.set(controller, result);
    try {
      return await result;
    } finally {
      this.#running.delete(controller);
      command.signal.removeEventListener('abort', abort);
    }
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    for (const controller of this.#running.keys()) controller.abort();
    await Promise.allSettled(this.#running.values());
    const prepared = await this.#prepared?.catch(() => undefined);
    if (prepared) await removePrivateFolder(prepared.machine.privateFolder);
  }

  async #ready(): Promise<PreparedSandbox> {
    if (this.#isClosed) throw new Error('The sandbox is closed.');
    const preparing = (this.#prepared ??= prepare(this.#options, this.#changesUser));
    const forget = () => {
      if (this.#prepared === preparing) this.#prepared = undefined;
    };
    const prepared = await preparing.catch((error: unknown) => {
      forget();
      throw error;
    });
    if (existsSync(join(prepared.machine.kitFolder, 'bin', 'node'))) return prepared;
    // The system clears old temporary files, also from under an executor that has run for weeks.
    forget();
    return this.#ready();
  }
}

function driverName({ driver }: SandboxOptions): string {
  if (driver !== 'auto') return driver;
  return process.platform === 'linux' ? 'bubblewrap' : 'sandbox-runtime';
}

/** Rejects with a SetupError unless a trial command really ran. */
async function prepare(options: SandboxOptions, changesUser: boolean): Promise<PreparedSandbox> {
  const name = driverName(options);
  const createDriver = drivers.get(name);
  if (!createDriver) {
    const names = ['auto', ...drivers.keys()].join(', ');
    throw new SetupError(
      `There is no sandbox named ${JSON.stringify(name)}. Set CREWLINE_SANDBOX to one of ${names}.`,
    );
  }

  let privateFolder;
  try {
    privateFolder = makePrivateFolder();
    const machine = await surveyMachine(options, privateFolder);
    const driver = await createDriver(machine);
    const prepared = { machine, driver, pipes: new PipeSupply(privateFolder), changesUser };
    const folder = join(privateFolder, 'trial');
    await mkdir(folder);
    if (changesUser) await giveToSandboxUser(folder);
    const { exitCode, output } = await execute(prepared, {
      command: 'node --version',
      folder,
      cacheFolder: folder,
      timeoutMs: TRIAL_TIMEOUT_MS,
      signal: new AbortController().signal,
    });
    if (exitCode === 0) return prepared;
    const cause = oneLine(output, 300) || 'it printed nothing';
    throw new SetupError(`The ${name} sandbox cannot run a command (${cause}). ${driver.remedy}`);
  } catch (error) {
    if (privateFolder) await removePrivateFolder(privateFolder);
    if (error instanceof SetupError) throw error;
    const cause = oneLine(errorMessage(error));
    throw new SetupError(
      `The ${name} sandbox could not be set up (${cause}). Check that ${tmpdir()} is writable and has room.`,
    );
  }
}
