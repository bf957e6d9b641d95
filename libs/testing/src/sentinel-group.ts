import { ensureProgram, spawnWithLifeline } from '@crewline/programs';
import { Redis } from 'ioredis';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { freePort } from './free-port.ts';
import { Started, temporaryFolder, until } from './processes.ts';

const PASSWORD = 'p@ss';

/** A primary, a replica and a sentinel on loopback. */
export class SentinelGroup {
  readonly #folder = temporaryFolder();
  readonly #processes = new Map<number, Started>();
  #primary = 0;
  #replica = 0;
  #sentinel = 0;
  #failovers = 0;

  static async start(): Promise<SentinelGroup> {
    const group = new SentinelGroup();
    group.#primary = await group.#launchServer();
    await group.#addReplica();
    group.#sentinel = await group.#launch(
      [
        `sentinel monitor main 127.0.0.1 ${group.#primary} 1`,
        `sentinel auth-pass main ${PASSWORD}`,
        'sentinel down-after-milliseconds main 3000',
        'sentinel failover-timeout main 10000',
      ],
      ['--sentinel'],
    );
    await group.#processes.get(group.#sentinel)?.printed(/\+slave/);
    return group;
  }

  get ports(): { sentinel: number; servers: number[] } {
    return { sentinel: this.#sentinel, servers: [this.#primary, this.#replica] };
  }

  /** Its first sentinel does not exist. */
  async url(sentinel = this.#sentinel): Promise<string> {
    const login = `:${encodeURIComponent(PASSWORD)}`;
    return `redis+sentinel://${login}@127.0.0.1:${await freePort()}/main?sentinel=127.0.0.1:${sentinel}`;
  }

  /** From now on the replica misses every write. */
  async cutReplica(): Promise<void> {
    await ask(this.#replica, (redis) => redis.config('SET', 'masterauth', 'wrong'));
    await ask(this.#primary, (redis) => redis.call('CLIENT', 'KILL', 'TYPE', 'replica'));
  }

  /** Resolves once the replica has taken its place. */
  async killPrimary(): Promise<void> {
    await this.#processes.get(this.#primary)?.stop('SIGKILL');
    const switches = () => this.#processes.get(this.#sentinel)?.stdout.split('+switch-master').length ?? 0;
    this.#failovers++;
    await until(() => switches() > this.#failovers);
    [this.#primary, this.#replica] = [this.#replica, this.#primary];
  }

  /** Starts the killed server as the new primary's replica, ready to be promoted in its turn. */
  async rejoin(): Promise<void> {
    await this.#addReplica(this.#replica);
    const sentinel = new Redis({ host: '127.0.0.1', port: this.#sentinel });
    const replicas = async () => String(await sentinel.call('SENTINEL', 'REPLICAS', 'main'));
    await until(async () => /flags,slave,.*master-link-status,ok/.test(await replicas()));
    sentinel.disconnect();
  }

  async stop(): Promise<void> {
    await Promise.all([...this.#processes.values()].map((started) => started.stop('SIGKILL')));
    await rm(this.#folder, { recursive: true, force: true });
  }

  async #addReplica(port?: number): Promise<void> {
    this.#replica = await this.#launchServer([`replicaof 127.0.0.1 ${this.#primary}`], port);
    await until(async () =>
      (await ask(this.#replica, (redis) => redis.info('replication'))).includes('link_status:up'),
    );
  }

  #launchServer(lines: string[] = [], port?: number): Promise<number> {
    return this.#launch(
      [
        `requirepass ${PASSWORD}`,
        `masterauth ${PASSWORD}`,
        'save ""',
        'repl-diskless-sync-delay 0',
        ...lines,
      ],
      [],
      port,
    );
  }

  async #launch(lines: string[], flags: string[], given?: number): Promise<number> {
    const port = given ?? (await freePort());
    const file = join(this.#folder, `${port}.conf`);
    await writeFile(
      file,
      [
        'bind 127.0.0.1',
        `port ${port}`,
        `dir "${this.#folder}"`,
        `dbfilename ${port}.rdb`,
        ...lines,
        '',
      ].join('\n'),
    );
    const started = new Started(spawnWithLifeline(await ensureProgram('redis'), [file, ...flags]));
    this.#processes.set(port, started);
    await started.printed(/ready to accept conn|\+monitor/i);
    return port;
  }
}

async function ask<Answer>(port: number, question: (redis: Redis) => Promise<Answer>): Promise<Answer> {
  const redis = new Redis({ host: '127.0.0.1', port, password: PASSWORD });
  return question(redis).finally(() => redis.disconnect());
}
