import type { JobRequest, JobStatus } from '@crewline/contracts';
import { keys } from '@crewline/runtime';
import { Started, TestStack, until, type Script, type TestStackOptions } from '@crewline/testing';
import { Redis } from 'ioredis';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { request, type IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { range } from './meters.ts';

const POSTS_AT_ONCE = 16;
const LONGEST_WAIT_MS = 1_800_000;

/** Pipelines of one phase, for measures that the other phases would only make longer. */
const PIPELINES = `
pipelines:
  plan: { phases: [{ name: planner, agent: planner, prompt: "{user_input}" }] }
  clarify: { phases: [{ name: clarifier, agent: clarifier, prompt: "{user_input}", approval: true }] }
`;

/** A test stack that takes jobs by the thousand. */
export class BenchStack implements AsyncDisposable {
  readonly redis: Redis;

  private constructor(readonly stack: TestStack) {
    this.redis = new Redis(stack.redis.url);
  }

  static async start({ config = '', ...options }: TestStackOptions = {}): Promise<BenchStack> {
    return new BenchStack(
      await TestStack.start({ ...options, config: PIPELINES + config, redis: 'embedded' }),
    );
  }

  /** Every process by its service's name, Redis included. */
  get processes(): { name: string; pid: number }[] {
    const services = this.stack.processes.map(({ service, started }) => ({ name: service, started }));
    return [...services, { name: 'Redis', started: this.stack.redis.process }].map(({ name, started }) => ({
      name,
      pid: (started instanceof Started ? started.child.pid : undefined) ?? NaN,
    }));
  }

  /** Returns an idea whose jobs follow the script. The model keeps no ledger, which would fill the memory. */
  ideaFor(script: Script): string {
    const { model } = this.stack;
    const idea = `Idea ${randomUUID()}`;
    model.play(idea, (call) => {
      model.calls.length = 0;
      return script(call);
    });
    return idea;
  }

  /** Returns the job's id. It uses node:http, since fetch would take much of the machine at these rates. */
  async post(job: JobRequest): Promise<string> {
    const headers = { ...this.stack.headers, 'content-type': 'application/json' };
    const sent = request(`${this.stack.url}/v1/jobs`, { method: 'POST', headers }).end(JSON.stringify(job));
    const [response] = (await once(sent, 'response')) as [IncomingMessage];
    const body = await text(response);
    if (response.statusCode !== 202) throw new Error(`The gateway refused a job: ${body}`);
    return (JSON.parse(body) as { id: string }).id;
  }

  async postMany(count: number, job: JobRequest): Promise<string[]> {
    const ids: string[] = [];
    let left = count;
    const poster = async () => {
      while (left-- > 0) ids.push(await this.post(job));
    };
    await Promise.all(range(POSTS_AT_ONCE).map(poster));
    return ids;
  }

  count(status: JobStatus): Promise<number> {
    return this.redis.zcard(keys.index(null, status));
  }

  /** Waits until no job has a step to do. */
  async quiet(): Promise<void> {
    await until(async () => {
      const dead = this.stack.processes.find(
        ({ started }) => started.child.exitCode ?? started.child.signalCode,
      );
      if (dead) throw new Error(`The ${dead.service} died: ${dead.started.stderr}`);
      return (await this.redis.zcard(keys.due)) === 0;
    }, LONGEST_WAIT_MS);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.redis.disconnect();
    await this.stack.stop();
  }
}
