import type { ServiceName } from '@crewline/contracts';
import { TestStack, until, type ModelCall, type Started, type TestStackOptions } from '@crewline/testing';
import { Redis } from 'ioredis';
import { mkdirSync } from 'node:fs';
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
}

export interface FleetOptions {
  /** Sets a trap for each process as it starts. */
  trapFor?: (member: Member) => Trap;
  /** Whether a dead or frozen process's steps are freed at once, as if its locks had run out. */
  skipsLockTime?: boolean;
  stack?: Pick<TestStackOptions, 'env' | 'config'>;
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
  readonly redis: Redis;
  readonly temporaryFolder: string;
  readonly #lives: Promise<void>[] = [];
  #isStopping = false;

  private constructor(
    readonly stack: TestStack,
    readonly options: FleetOptions,
  ) {
    this.redis = new Redis(stack.redis.url, { maxRetriesPerRequest: null }).on('error', () => {});
    this.temporaryFolder = join(stack.folder, 'tmp');
    mkdirSync(this.temporaryFolder);
  }

  static async start(services: ServiceName[], options: FleetOptions = {}): Promise<Fleet> {
    const fleet = new Fleet(
      await TestStack.start({ ...options.stack, services: [], redis: 'embedded' }),
      options,
    );
    fleet.#lives.push(...services.map((service) => fleet.#keepAlive(service)));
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
  async dropLocks({ service, tap }: Member): Promise<void> {
    for (const { stepId } of tap.held()) {
      await this.redis.del(`${QUEUES}:${service}:${stepId}:lock`, `${QUEUES}:${service}:stalled-check`);
      await this.redis.sadd(`${QUEUES}:${service}:stalled`, stepId);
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
    await this.stack.stop();
  }

  async #keepAlive(service: ServiceName): Promise<void> {
    for (;;) {
      const tap = new Wiretap(this.stack.redis.url);
      const url = await tap.listen();
      const member = this.#isStopping ? null : await this.#live(service, tap, url);
      tap.close();
      if (!member) return;
      await (this.options.skipsLockTime ? this.dropLocks(member) : sleep(100));
    }
  }

  async #live(service: ServiceName, tap: Wiretap, url: string): Promise<Member> {
    const key = `sk-process-number-${this.members.length}`;
    const env = { REDIS_URL: url, OPENAI_API_KEY: key, CREWLINE_PORT: '0', TMPDIR: this.temporaryFolder };
    const ready = this.stack.serve(service, env);
    const process = this.stack.processes.at(-1).started;
    const member: Member = { service, key, tap, process, state: 'starting' };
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
