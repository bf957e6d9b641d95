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
import { Wiretap, type Trap } from './wiretap.ts';

/** One process's life. */
export interface Member {
  service: ServiceName;
  /** Its key at the model, by which the model's ledger knows it. */
  key: string;
  tap: Wiretap;
  process: Started;
  state: 'starting' | 'well' | 'afflicted' | 'ending' | 'gone';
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

/** Real services, each behind a wiretap and started again whenever it ends. */
export class Fleet {
  readonly members: Member[] = [];
  /** The last words of each process that ended without being told to. */
  readonly accidents: string[] = [];
  readonly temporaryFolder: string;
  readonly #lives: Promise<void>[] = [];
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
    fleet.#lives.push(...services.map((service, slot) => fleet.#keepAlive(service, slot)));
    await until(() => fleet.well().length === services.length);
    return fleet;
  }

  well(): Member[] {
    return this.members.filter(({ state }) => state === 'well');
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
  async dropLocks({ service, tap, disk }: Member): Promise<void> {
    const disks = disk ? await this.redis.zrange('{crewline}:disks', '0', '-1') : [];
    for (const { stepId } of tap.held()) {
      for (const queue of [service, ...disks.map((id) => `${service}-${id}`)]) {
        if (!(await this.redis.del(`${QUEUES}:${queue}:${stepId}:lock`))) continue;
        await this.redis.del(`${QUEUES}:${queue}:stalled-check`);
        await this.redis.sadd(`${QUEUES}:${queue}:stalled`, stepId);
      }
    }
  }

  /** Ends every service, and leaves Redis and the folders to be looked at. */
  async dismiss(): Promise<void> {
    this.#isStopping = true;
    for (const { process } of this.members) process.child.kill('SIGCONT');
    await Promise.all(this.members.map((member) => this.end(member, 'SIGINT')));
    await Promise.all(this.#lives);
  }

  async stop(): Promise<void> {
    await this.dismiss();
    this.redis.disconnect();
    await Promise.all([this.stack.stop(), this.group?.stop()]);
  }

  async #keepAlive(service: ServiceName, slot: number): Promise<void> {
    const disk =
      this.group && service === 'tool-executor' ? join(this.stack.folder, `disk-${slot}`) : undefined;
    for (;;) {
      const tap = new Wiretap();
      const url = await (this.group ? tap.beforeGroup(this.group) : tap.before(this.stack.redis.url));
      const member = this.#isStopping ? null : await this.#live(service, tap, url, disk);
      tap.close();
      if (!member) return;
      if (member.losesDisk) await rm(disk, { recursive: true, maxRetries: 20 });
      await (this.options.skipsLockTime ? this.dropLocks(member) : sleep(100));
    }
  }

  async #live(service: ServiceName, tap: Wiretap, url: string, disk?: string): Promise<Member> {
    const key = `sk-process-number-${this.members.length}`;
    const env = { REDIS_URL: url, OPENAI_API_KEY: key, CREWLINE_PORT: '0', TMPDIR: this.temporaryFolder };
    const ready = this.stack.serve(service, { ...env, ...(disk && { CREWLINE_DATA_DIR: disk }) });
    const process = this.stack.processes.at(-1).started;
    const member: Member = { service, key, tap, process, disk, state: 'starting' };
    this.members.push(member);
    tap.trap = this.options.trapFor?.(member);
    // It may be killed, or find Redis down, before it is ready.
    await ready.catch(() => {});
    const port = /"port":(\d+)/.exec(process.stdout)?.[1];
    if (port) this.stack.url = `http://127.0.0.1:${port}`;
    if (member.state === 'starting' && process.stdout.includes('"msg":"ready"')) member.state = 'well';

    await process.exited;
    if (['well', 'afflicted'].includes(member.state)) this.accidents.push(`${service}: ${process.stderr}`);
    member.state = 'gone';
    return member;
  }
}
