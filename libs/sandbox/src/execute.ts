import { lchown, mkdir, mkdtemp, realpath, rm, stat } from 'node:fs/promises';
import { isAbsolute, join, relative, resolve } from 'node:path';
import { commandEnvironment } from './command-environment.ts';
import { WORKSPACE } from './drivers/bubblewrap.ts';
import type { Driver, Launch } from './drivers/driver.ts';
import { MAX_COMMAND_BYTES, MAX_RECORD_BYTES } from './limits.ts';
import type { Machine } from './machine/machine.ts';
import { createAllowList } from './network/allow-list.ts';
import { Proxy } from './network/proxy.ts';
import { OutputCapture } from './output/capture.ts';
import { collectReports, collectScreenshots } from './output/dropped-files.ts';
import type { PipeSupply } from './output/pipes.ts';
import { isInside } from './paths.ts';
import { startProcessTree } from './process-tree.ts';
import { giveToRoot, sandboxUser, userFor, type CommandUser } from './sandbox-user.ts';
import type { Command, CommandResult } from './types.ts';
import { watchLimits } from './watchdog.ts';

/** A sandbox that is ready to run commands. */
export interface PreparedSandbox {
  machine: Machine;
  driver: Driver;
  pipes: PipeSupply;
  /** Whether commands run as another user than the executor. */
  changesUser: boolean;
}

/** The shell's status for a command that cannot be run. */
const CANNOT_RUN = 126;
const MAX_TIMER_MS = 2 ** 31 - 1;

export async function execute(prepared: PreparedSandbox, command: Command): Promise<CommandResult> {
  const { machine, driver } = prepared;
  const folder = await realpath(command.folder);
  const cwd = relativeCwd(command.cwd ?? '.', folder);
  if (cwd === null) return refusal('cwd must be a folder inside the workspace, given as a relative path.');
  if (command.command.includes('\0'))
    return refusal('The command holds a NUL character. Write it as \\0 for printf.');
  if (Buffer.byteLength(command.command) > MAX_COMMAND_BYTES) {
    return refusal(`The command is longer than ${MAX_COMMAND_BYTES} bytes. Put it in a file and run that.`);
  }

  if (Buffer.byteLength(command.prelude ?? '') > MAX_COMMAND_BYTES)
    return refusal(`The project's variables and services take more than ${MAX_COMMAND_BYTES} bytes.`);

  const { personal } = command;
  const hidden = personal?.hidden ?? [];
  if (hidden.length > 0 && !driver.canHide) {
    return refusal("The folder holds Crewline's own files, and only the bubblewrap sandbox can hide them.");
  }
  const { ino, birthtimeMs, uid, gid } = await stat(folder);
  const wantedUser = personal ? userFor({ uid, gid }) : sandboxUser;
  const user = prepared.changesUser ? wantedUser : undefined;

  const scratchFolder = await mkdtemp(join(machine.privateFolder, 'c'));
  const allowList = personal ? createAllowList('none', [], {}) : machine.allowList;
  const proxy = new Proxy(allowList, machine.environment);
  try {
    const [cacheFolder, dropFolder] = await Promise.all([
      writableFolder(user, command.cacheFolder),
      writableFolder(user, join(scratchFolder, 'drop')),
    ]);
    if (command.isRecorded) await writableFolder(user, join(dropFolder, 'reports'));
    const tools = command.tools && {
      ...command.tools,
      folder: await writableFolder(user, command.tools.folder),
    };
    const launch = await driver.launch({
      folder,
      cwd,
      hidden,
      user,
      cacheFolder,
      tools,
      scratchFolder,
      dropFolder,
      proxy: proxy.server,
      variables: (places) => ({
        ...commandEnvironment(machine, places, `${ino}-${Math.round(birthtimeMs)}`),
        ...command.env,
      }),
      commandVariable: { CREWLINE_PRELUDE: command.prelude ?? '', CREWLINE_COMMAND: command.command },
    });
    const capture = new OutputCapture(command.isRecorded ? MAX_RECORD_BYTES : undefined);
    const result = await supervise(prepared, launch, command, capture, {
      ...(!personal && { 'The workspace': folder }),
      'The package cache ($XDG_CACHE_HOME)': cacheFolder,
      'The screenshot folder': dropFolder,
    });
    const { screenshotFolder } = command;
    const screenshot = screenshotFolder ? await collectScreenshots(dropFolder, screenshotFolder) : undefined;
    const record = command.isRecorded
      ? { output: capture.kept().text, reports: await collectReports(join(dropFolder, 'reports')) }
      : undefined;
    return {
      ...result,
      blockedHosts: [...proxy.blockedHosts],
      ...(record && { record }),
      ...(screenshot && { screenshot }),
    };
  } finally {
    proxy.close();
    // The result neither waits for this nor fails with it: a command may have locked its own files.
    rm(scratchFolder, { recursive: true, force: true }).catch(() => {});
    if (user?.overridesModes) await giveToRoot(folder, gid, hidden);
  }
}

function refusal(reason: string): CommandResult {
  return { ending: 'exited', exitCode: CANNOT_RUN, output: `Not run. ${reason}`, blockedHosts: [] };
}

/** Also takes the absolute paths that a command's own `pwd` prints. */
function relativeCwd(cwd: string, folder: string): string | null {
  if (cwd.includes('\0') || cwd.length > 4096) return null;
  const base = isAbsolute(cwd) && !isInside(resolve(cwd), folder) ? WORKSPACE : folder;
  const path = resolve(base, cwd);
  return isInside(path, base) ? relative(base, path) : null;
}

async function writableFolder(user: CommandUser | undefined, path: string): Promise<string> {
  await mkdir(path, { recursive: true });
  if (user) await lchown(path, user.uid, user.gid);
  return realpath(path);
}

async function supervise(
  { machine, driver, pipes }: PreparedSandbox,
  launch: Launch,
  { signal, timeoutMs, outputFolder }: Command,
  capture: OutputCapture,
  folders: Record<string, string>,
): Promise<Omit<CommandResult, 'blockedHosts'>> {
  if (signal.aborted) return { ending: 'aborted', exitCode: null, output: '' };
  const tree = startProcessTree(launch, await pipes.take(), capture);
  const outcome: { ending: CommandResult['ending']; note: string } = { ending: 'exited', note: '' };
  const end = (ending: CommandResult['ending']) => {
    if (outcome.ending === 'exited') outcome.ending = ending;
    tree.kill();
  };

  const over = new AbortController();
  const timer = setTimeout(() => end('timed_out'), Math.min(timeoutMs, MAX_TIMER_MS));
  const abort = () => end('aborted');
  signal.addEventListener('abort', abort);
  if (signal.aborted) abort();
  const { pid } = tree;
  const measure = driver.memoryBytes;
  const memoryBytes = measure && pid !== undefined ? () => measure(pid) : undefined;
  watchLimits({ memoryBytes, folders }, machine.limits, over.signal, (reason) => {
    outcome.note = `\n[Stopped. ${reason}]`;
    tree.kill();
  });

  const exitCode = await tree.exitCode.finally(() => {
    clearTimeout(timer);
    signal.removeEventListener('abort', abort);
    over.abort();
  });
  const output = (await capture.summary(outputFolder)) + outcome.note;
  return { ending: outcome.ending, exitCode: outcome.ending === 'exited' ? exitCode : null, output };
}
