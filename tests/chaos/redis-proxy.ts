// A TCP proxy between one service process and Redis. It sees each move of the durable loop on the wire, so
// the product needs no hooks to be crashed at a chosen point.
import type { SentinelGroup } from '@crewline/testing';
import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Server, type Socket } from 'node:net';

export interface Move {
  kind: 'commit' | 'enqueue' | 'acknowledge';
  /** The same when the move is tried again: how far a commit takes its job, or a step's id. */
  subject: string;
}

/** The process stops hearing from Redis at this move, which Redis does or does not get. */
export interface Trap {
  reachesRedis: boolean;
  triggersAt(move: Move): boolean;
  onTrigger(): void;
}

/** The time for which a process held a step. */
export interface Delivery {
  stepId: string;
  from: number;
  to: number;
}

const STEP_ID = /(?:job|conv)_\w{26}-[\w-]+/;
const HAND_OVER = new RegExp(`\\nprocessedOn\\r\\n[^]*?\\n(${STEP_ID.source})\\r\\n`, 'g');

export class RedisProxy {
  readonly deliveries: Delivery[] = [];
  trap: Trap | undefined;
  readonly #clients = new Set<Socket>();
  readonly #servers: Server[] = [];

  /** Each returns the REDIS_URL that leads through it. */
  async inFrontOf(redisSocket: string): Promise<string> {
    return `redis://127.0.0.1:${await this.#listen((client) => this.#relay(client, connect(redisSocket)))}`;
  }

  /** The process asks the real sentinel, whose answers are changed to name the proxies in place of the servers. */
  async inFrontOfGroup(group: SentinelGroup): Promise<string> {
    const { sentinel, servers } = group.ports;
    const to = (port: number) => connect({ host: '127.0.0.1', port, noDelay: true });
    const proxies = await Promise.all(
      servers.map((port) => this.#listen((client) => this.#relay(client, to(port)))),
    );
    const withProxies = (text: string) =>
      text.replace(/^\$\d\r\n(\d+)\r$/gm, (whole, port) => {
        const proxy = String(proxies[servers.indexOf(Number(port))] ?? '');
        return proxy ? `$${proxy.length}\r\n${proxy}\r` : whole;
      });
    return group.url(
      await this.#listen((client) => {
        const real = this.#join(client, to(sentinel));
        client
          .pipe(real)
          .setEncoding('latin1')
          .on('data', (text: string) => client.write(withProxies(text), 'latin1'));
      }),
    );
  }

  held(): Delivery[] {
    return this.deliveries.filter(({ to }) => to === Infinity);
  }

  cut(): void {
    for (const client of this.#clients) client.destroy();
  }

  close(): void {
    for (const server of this.#servers) server.close();
    this.cut();
  }

  async #listen(serve: (client: Socket) => void): Promise<number> {
    const server = createServer({ noDelay: true }, serve);
    this.#servers.push(server);
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return (server.address() as AddressInfo).port;
  }

  #join(client: Socket, redis: Socket): Socket {
    this.#clients.add(client);
    client.on('error', () => {}).on('close', () => (this.#clients.delete(client), redis.end()));
    return redis.on('error', () => {}).on('close', () => client.destroy());
  }

  #relay(client: Socket, redis: Socket): void {
    this.#join(client, redis);
    let [sent, heard] = ['', ''];
    client.setEncoding('latin1').on('data', (text: string) => {
      sent += text;
      for (let command; !client.destroyed && (command = firstCommand(sent));) {
        const move = moveOf(command.words);
        const trap = move && this.trap?.triggersAt(move) ? this.trap : undefined;
        if (!trap || trap.reachesRedis) {
          redis.write(sent.slice(0, command.length), 'latin1');
          if (move?.kind === 'acknowledge') this.#release(move.subject);
        }
        sent = sent.slice(command.length);
        if (!trap) continue;
        trap.onTrigger();
        client.destroy();
      }
    });
    redis.setEncoding('latin1').on('data', (text: string) => {
      if (client.destroyed) return;
      client.write(text, 'latin1');
      heard = (heard + text).replace(HAND_OVER, (_, stepId) => {
        this.deliveries.push({ stepId, from: Date.now(), to: Infinity });
        return '';
      });
      // A reply may go on in the next chunk.
      heard = heard.slice(-500);
    });
  }

  #release(stepId: string): void {
    const delivery = this.held().find((held) => held.stepId === stepId);
    if (delivery) delivery.to = Date.now();
  }
}

/** A client sends arrays of length-prefixed strings. Null until the first is whole. */
function firstCommand(text: string): { words: string[]; length: number } | null {
  let length = 0;
  function header(): number {
    const end = text.indexOf('\r\n', length);
    if (end < 0) return NaN;
    const count = Number(text.slice(length + 1, end));
    length = end + 2;
    return count;
  }
  const words: string[] = [];
  for (const count = header(); words.length !== count;) {
    const size = header();
    if (!(length + size + 2 <= text.length)) return null;
    words.push(text.slice(length, length + size));
    length += size + 2;
  }
  return { words, length };
}

/** Each move is a script, known by the keys that it names. */
function moveOf([name, , keyCount, ...rest]: string[]): Move | null {
  if (!/^eval/i.test(name)) return null;
  const [keys, args] = [rest.slice(0, Number(keyCount)), rest.slice(Number(keyCount))];
  const names = (ending: string) => keys.some((key) => key.endsWith(ending));
  if (names(':last-message-id')) {
    const progress = args.join(' ').match(/"seq":\d+|"status":"started"|epochs \S+/g) ?? [];
    return { kind: 'commit', subject: [keys[0], ...progress].join(' ') };
  }
  const [stepId] = STEP_ID.exec(args.join(' ')) ?? [];
  if (!stepId) return null;
  if (names(':id')) return { kind: 'enqueue', subject: stepId };
  return names(':metrics:completed') ? { kind: 'acknowledge', subject: stepId } : null;
}
