import { once } from 'node:events';
import { connect, createServer, type Server } from 'node:net';

/** Resolves to the free port that the server was given. */
export async function listenOnLoopback(server: Server): Promise<number> {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const address = server.address();
  if (address === null || typeof address === 'string') throw new Error('The server has no port.');
  return address.port;
}

/** For a program that must be told its port. Another may take it first. */
export async function freePort(): Promise<number> {
  const server = createServer();
  const port = await listenOnLoopback(server);
  await once(server.close(), 'close');
  return port;
}

export async function isListening(host: string, port: number): Promise<boolean> {
  const socket = connect(port, host);
  const isOpen = await once(socket, 'connect').then(Boolean, () => false);
  socket.destroy();
  return isOpen;
}

/** The ports that a server's output names, as in `localhost:3000` or `port 3000`. */
export function printedPorts(output: string): number[] {
  return [...output.matchAll(/(?:localhost:|127\.0\.0\.1:|0\.0\.0\.0:|\]:|\bport:? )(\d{4,5})\b/gi)]
    .map(([, port]) => Number(port))
    .filter((port) => port < 65_536);
}
