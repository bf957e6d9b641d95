import type { ServiceName } from '@crewline/contracts';
import { connectRedis, type Redis } from '@crewline/runtime';
import {
  SentinelGroup,
  TestStack,
  until,
  type ModelCall,
  type Started,
  type TestStackOptions,
} from '@crewline/testing';
import { mkdirSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { RedisProxy, type Trap } from './redis-proxy.ts';

/** One process, from its start to its end. */
export interface Member {
  service: ServiceName;
  /** Its key at the model, by which the model's ledger knows it. */
  key: string;
  proxy: RedisProxy;
  process: Started;
  state: 'starting' | 'healthy' | 'faulted' | 'ending' | 'gone';
  killedAt?: number;
  /** With a bucket: an executor's own data folder, and whether that goes when the process has ended. */
  disk?: string;
  losesDisk?: boolean;
}

export interface FleetOptions {
  /** Sets a trap for each process as it starts. */
  trapFor?: (member: Member) => Trap;
  /** Whether a dead or frozen process's steps are freed at once, as if its locks had run out. */
  skipsLockTime?: boolean;
  stack?: Pick<TestStackOptions, 'env' | 'config'>;
  /** Services share only a bucket and a Redis that Sentinel watches. */
  isSpread?: boolean;
}

export const QUEUES = '{crewline}:queue';
export const ONE_OF_EACH: ServiceName[] = [
  'gateway',
  'clarifier',
  'prd',
  'planner',
  'coder',
  'tool-executor',
];

/** Real services, each behind a proxy and started again whenever it ends. */
export class Fleet {
  readonly members: Member[] = [];
  /** The standard error of each process that ended without being told to. */
  readonly unexpectedExits: string[] = [];
  readonly temporaryFolder: string;
  readonly #supervisors: Promise<void>[] = [];
  #isStopping = false;

  private constructor(
    readonly stack: TestStack,
    readonly options: FleetOptions,
    readonly group: SentinelGroup | null,
    readonly redis: Redis,
  ) {
    this.temporaryFolder = join(stack.folder, 'tmp');
    mkdirSync(this.temporaryFolder);
  }

  static async start(services: ServiceName[], options: FleetOptions = {}): Promise<Fleet> {
    const store = options.isSpread ? 'bucket' : 'folder';
    const stack = await TestStack.start({ ...options.stack, services: [], redis: 'embedded', store });
    const group = options.isSpread ? await SentinelGroup.start() : null;
    const redis = await connectRedis((await group?.url()) ?? stack.redis.url, true, { warn() {} });
    const fleet = new Fleet(stack, options, group, redis);
    fleet.#supervisors.push(...services.map((service, slot) => fleet.#keepAlive(service, slot)));
    await until(() => fleet.healthy().length === services.length);
    return fleet;
  }

  healthy(): Member[] {
    return this.members.filter(({ state }) => state === 'healthy');
  }

  callerOf({ authorization }: ModelCall): Member {
    return this.members.find(({ key }) => authorization === `Bearer ${key}`);
  }

  /** Resolves with the exit status. */
  end(member: Member, signal: NodeJS.Signals): Promise<number | null> {
    if (signal === 'SIGKILL') member.killedAt = Date.now();
    if (member.state !== 'gone') member.state = 'ending';
    return member.process.stop(signal);
  }

  /** BullMQ's next check for stalled steps then delivers these again. */
  async dropLocks({ service, proxy, disk }: Member): Promise<void> {
    const disks = disk ? await this.redis.zrange('{crewline}:disks', '0', '-1') : [];
    for (const { stepId } of proxy.held()) {
      for (const queue of [service, ...disks.map((id) => `${service}-${id}`)]) {
        if (!(await this.redis.del(`${QUEUES}:${queue}:${stepId}:lock`))) continue;
        await this.redis.del(`${QUEUES}:${queue}:stalled-check`);
        await this.redis.sadd(`${QUEUES}:${queue}:stalled`, stepId);
      }
    }
  }

  /** Ends every service, and leaves Redis and the folders to be looked at. */
  async stopServices(): Promise<void> {
    this.#isStopping = true;
    for (const { process } of this.members) process.child.kill('SIGCONT');
    await Promise.all(this.members.map((member) => this.end(member, 'SIGINT')));
    await Promise.all(this.#supervisors);
  }

  async stop(): Promise<void> {
    await this.stopServices();
    this.redis.disconnect();
    await Promise.all([this.stack.stop(), this.group?.stop()]);
  }

  async #keepAlive(service: ServiceName, slot: number): Promise<void> {
    const disk =
      this.group && service === 'tool-executor' ? join(this.stack.folder, `disk-${slot}`) : undefined;
    for (;;) {
      const proxy = new RedisProxy();
      const url = await (this.group
        ? proxy.inFrontOfGroup(this.group)
        : proxy.inFrontOf(this.stack.redis.url));
      const member = this.#isStopping ? null : await this.#runOnce(service, proxy, url, disk);
      proxy.close();
      if (!member) return;
      if (member.losesDisk) await rm(disk, { recursive: true, maxRetries: 20 });
      await (this.options.skipsLockTime ? this.dropLocks(member) : sleep(100));
    }
  }

  async #runOnce(service: ServiceName, proxy: RedisProxy, url: string, disk?: string): Promise<Member> {
    const key = `sk-process-number-${this.members.length}`;
    const env = { REDIS_URL: url, OPENAI_API_KEY: key, CREWLINE_PORT: '0', TMPDIR: this.temporaryFolder };
    const ready = this.stack.serve(service, { ...env, ...(disk && { CREWLINE_DATA_DIR: disk }) });
    const process = this.stack.processes.at(-1).started;
    const member: Member = { service, key, proxy, process, disk, state: 'starting' };
    this.members.push(member);
    proxy.trap = this.options.trapFor?.(member);
    // It may be killed, or find Redis down, before it is ready.
    await ready.catch(() => {});
    const port = /"port":(\d+)/.exec(process.stdout)?.[1];
    if (port) this.stack.url = `http://127.0.0.1:${port}`;
    if (member.state === 'starting' && process.stdout.includes('"msg":"ready"')) member.state = 'healthy';

    await process.exited;
    if (['healthy', 'faulted'].includes(member.state))
      this.unexpectedExits.push(`${service}: ${process.stderr}`);
    member.state = 'gone';
    return member;
  }
}
