import { errorMessage } from '@crewline/contracts';
import { ensureAccessKey, liveSettings, modelProblem, type Settings } from '@crewline/settings';
import type { FileLock } from '@crewline/workspace';
import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import { controlSocket, onReceive, send, type Ready, type StackRequest } from './control.ts';
import { makeSocketFolder, removeSocketFolder } from './data-folder.ts';
import { fingerprintsOf } from './fingerprints.ts';
import { Stack, type StackOptions } from './stack.ts';

export interface SupervisorOptions extends Pick<StackOptions, 'coders' | 'local' | 'report' | 'log'> {
  settings: Settings;
  lock: FileLock;
  /** Without this, the stack starts only what its clients need, and stops when the last one leaves. */
  onReady?: (ready: Ready) => void;
}

const DRAIN_MS = 5_000;
const FIRST_CLIENT_MS = 30_000;

/** Runs a stack until a signal, a failure to start, or the last client's leaving. The caller then exits. */
export async function supervise({ settings, lock, onReady, ...options }: SupervisorOptions): Promise<void> {
  const isLasting = onReady !== undefined;
  const sockets = makeSocketFolder(settings.CREWLINE_DATA_DIR);
  const clients = new Set<Socket>();
  const report = (progress: string) => {
    options.report(progress);
    for (const client of clients) send(client, { progress });
  };
  const stack = new Stack({
    ...options,
    settings,
    report,
    sockets,
    lockDescriptor: lock.descriptor,
    mayMove: !isLasting,
  });

  let end = (_outcome: { drainMs: number; failure?: unknown }) => {};
  const ended = new Promise<Parameters<typeof end>[0]>((resolve) => (end = resolve));
  const fail = (failure: unknown) => end({ drainMs: 0, failure });
  const endIfUnused = () => !isLasting && clients.size === 0 && end({ drainMs: 0 });

  const latest = liveSettings(settings);

  async function provide({ workers }: StackRequest): Promise<Ready> {
    const [url] = await Promise.all([
      stack.gateway(),
      workers && stack.executor(),
      workers === true && stack.agents(),
    ]);
    const current = options.local ? settings : latest().settings;
    const keys = settings.CREWLINE_ACCESS_KEYS;
    const givenKey = (keys.find(({ name }) => name === 'admin') ?? keys[0])?.key;
    return {
      url,
      accessKey: givenKey ?? ensureAccessKey(settings.CREWLINE_DATA_DIR),
      isKeyGenerated: !givenKey,
      isLasting,
      local: options.local,
      hasModel: options.local || !modelProblem(current),
      fingerprints: fingerprintsOf(settings, current),
    };
  }

  const server = createServer({ allowHalfOpen: true }, (client) => {
    clients.add(client);
    onReceive<StackRequest>(
      client,
      (request) => void provide(request).then((ready) => send(client, { ready }), fail),
    );
    const leave = () => {
      clients.delete(client);
      // The last client's connection stays open until this process ends, so it knows that all has stopped.
      if (isLasting || clients.size > 0) client.end();
      endIfUnused();
    };
    client.on('end', leave).on('error', leave);
  });
  await once(server.listen(controlSocket(sockets)), 'listening');

  for (const signal of ['SIGINT', 'SIGHUP']) process.on(signal, () => end({ drainMs: 0 }));
  process.on('SIGTERM', () => end({ drainMs: DRAIN_MS }));
  setTimeout(endIfUnused, FIRST_CLIENT_MS);
  if (onReady) provide({ workers: true }).then(onReady, fail);

  const { drainMs, failure } = await ended;
  server.close();
  await stack.stop(drainMs);
  removeSocketFolder(settings.CREWLINE_DATA_DIR);
  if (!failure) return;
  for (const client of clients) send(client, { failure: errorMessage(failure) });
  throw failure;
}
