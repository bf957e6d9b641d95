// What a client and a supervisor say on the control socket, one line of JSON at a time. A client holds the
// stack for as long as its connection is open.
import type { Socket } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';

export interface StackRequest {
  /** `executor` leaves the agents out, so that no model is called. */
  workers: boolean | 'executor';
}

export interface Ready {
  url: string;
  accessKey: string;
  /** The stack made the key, so it accepts no other. */
  isKeyGenerated: boolean;
  /** It was started by `crewline up`, and outlives its clients. */
  isLasting: boolean;
  local: boolean;
  hasModel: boolean;
  fingerprints: Record<string, string>;
}

export type StackReply = { progress: string } | { failure: string } | { ready: Ready };

export const controlSocket = (sockets: string) => join(sockets, 'control.sock');

export function send(socket: Socket, value: StackRequest | StackReply): void {
  if (socket.writable) socket.write(`${JSON.stringify(value)}\n`);
}

export function onReceive<Value extends StackRequest | StackReply>(
  socket: Socket,
  listener: (value: Value) => void,
): void {
  createInterface({ input: socket })
    .on('error', () => {})
    .on('line', (line) => listener(JSON.parse(line) as Value));
}
