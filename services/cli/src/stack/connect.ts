import { CrewlineClient } from '@crewline/client';
import { SetupError } from '@crewline/contracts';
import type { Settings } from '@crewline/settings';
import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { createConnection, type Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { bundleOf } from '../bundles.ts';
import { EXIT } from '../exit-status.ts';
import { note } from '../terminal/output.ts';
import { controlSocket, onReceive, send, type Ready, type StackReply, type StackRequest } from './control.ts';
import { prepareDataFolder, socketFolder } from './data-folder.ts';
import { ignoredSettings } from './fingerprints.ts';
import { ownGatewayAt } from './own-gateway.ts';
import { logPath } from './stack-log.ts';

export interface Connection
  extends AsyncDisposable, Omit<Ready, 'accessKey' | 'isKeyGenerated' | 'fingerprints'> {
  accessKey: string | undefined;
  client: CrewlineClient;
}

export interface ConnectOptions extends StackRequest {
  /** Asked only if a stack must be started; it says whether with a local model, or throws. */
  beforeStarting?: () => Promise<{ local: boolean }>;
  signal?: AbortSignal;
}

const TIMEOUT_MS = 60_000;

/** The gateway at CREWLINE_URL; else the stack on this data folder; else a stack of our own. */
export async function connect(settings: Settings, options: ConnectOptions): Promise<Connection> {
  const { CREWLINE_URL: url, CREWLINE_ACCESS_KEY: accessKey, CREWLINE_DATA_DIR: dataFolder } = settings;
  if (url) {
    const gateway = (!accessKey && (await ownGatewayAt(url, dataFolder))) || { url, accessKey };
    const client = new CrewlineClient(gateway);
    return {
      ...gateway,
      client,
      isLasting: true,
      local: false,
      hasModel: true,
      async [Symbol.asyncDispose]() {},
    };
  }

  let own: ChildProcess | undefined;
  let choice: { local: boolean } | undefined;
  let deadline = Date.now() + TIMEOUT_MS;
  while (Date.now() < deadline) {
    const socket = await openControlSocket(dataFolder);
    const connection = socket && (await hold(socket, settings, options));
    if (connection) return connection;
    options.signal?.throwIfAborted();
    // A supervisor that finds another still at work on the folder gives way, and is tried again.
    if (!socket && (!own || own.exitCode === EXIT.waiting || own.exitCode === EXIT.ok)) {
      if (!choice) {
        choice = (await options.beforeStarting?.()) ?? { local: false };
        deadline = Date.now() + TIMEOUT_MS;
      }
      own = startSupervisor(settings, choice.local);
    } else if (own?.exitCode || own?.signalCode) {
      break;
    }
    await sleep(50);
  }
  throw new SetupError(`The stack did not start; ${logPath(dataFolder)} may say why.`);
}

async function openControlSocket(dataFolder: string): Promise<Socket | null> {
  const sockets = socketFolder(dataFolder);
  if (!sockets) return null;
  const socket = createConnection({ path: controlSocket(sockets) });
  return once(socket, 'connect').then(
    () => socket.on('error', () => {}),
    () => null,
  );
}

/** Null if that stack was just stopping. */
async function hold(
  socket: Socket,
  settings: Settings,
  { workers, signal }: ConnectOptions,
): Promise<Connection | null> {
  const closed = new Promise<null>((resolve) => socket.on('close', () => resolve(null)));
  const leave = () => void socket.end();
  const answered = new Promise<Ready | string>((resolve) => {
    onReceive<StackReply>(socket, (reply) => {
      if ('progress' in reply) note(reply.progress);
      else resolve('ready' in reply ? reply.ready : reply.failure);
    });
  });
  send(socket, { workers });
  signal?.addEventListener('abort', leave);
  const answer = await Promise.race([answered, closed]);
  signal?.removeEventListener('abort', leave);
  if (answer === null) return null;
  if (typeof answer === 'string') {
    await closed;
    throw new SetupError(answer);
  }
  const ignored = workers === true && ignoredSettings(settings, answer.fingerprints);
  if (ignored) note(ignored);
  const accessKey = (!answer.isKeyGenerated && settings.CREWLINE_ACCESS_KEY) || answer.accessKey;
  return {
    ...answer,
    accessKey,
    client: new CrewlineClient({ url: answer.url, accessKey }),
    async [Symbol.asyncDispose]() {
      leave();
      await closed;
    },
  };
}

function startSupervisor(settings: Settings, local: boolean): ChildProcess {
  prepareDataFolder(settings.CREWLINE_DATA_DIR);
  const log = openSync(logPath(settings.CREWLINE_DATA_DIR), 'a', 0o600);
  const child = spawn(process.execPath, [bundleOf('cli'), 'supervise', ...(local ? ['--local'] : [])], {
    env: settings.environment,
    detached: true,
    stdio: ['ignore', log, log],
  });
  closeSync(log);
  child.unref();
  return child;
}
