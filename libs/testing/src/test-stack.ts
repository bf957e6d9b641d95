import { CrewlineClient } from '@crewline/client';
import {
  modelVariables,
  serviceNames,
  type Job,
  type JobRequest,
  type Message,
  type ServiceName,
} from '@crewline/contracts';
import { readAccessKey } from '@crewline/settings';
import { execa } from 'execa';
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { freePort } from './free-port.ts';
import { cleanEnvironment, ROOT, runCli, Started, temporaryFolder, until } from './processes.ts';
import { ScriptedModel, type Script } from './scripted-model.ts';
import { TestBucket } from './test-bucket.ts';
import { TestRedis } from './test-redis.ts';

export interface TestStackOptions {
  services?: readonly ServiceName[];
  env?: Record<string, string>;
  /** The text of crewline.yaml. */
  config?: string;
  /** For a test that needs Redis's process or its socket file. */
  redis?: 'embedded';
  /** With a bucket, each executor has a disk of its own. TEST_STORE gives the default. */
  store?: string;
}

/** A test's own limit ends the wait sooner. */
const LONGEST_JOB_MS = 900_000;

export const TEST_KEY = 'sk-test-0123456789abcdef';

/** Points each agent at the scripted model, under the agent's own name. */
export function modelEnvironment(model: ScriptedModel): Record<string, string> {
  const names = [...modelVariables].map(([agent, name]) => [name, agent] as const);
  return { ...Object.fromEntries(names), OPENAI_BASE_URL: model.url, OPENAI_API_KEY: TEST_KEY };
}

/** Real services, each a process, on a real Redis. Only the model is scripted. */
export class TestStack {
  readonly folder = temporaryFolder();
  readonly dataFolder = join(this.folder, 'data');
  readonly processes: { service: ServiceName; started: Started }[] = [];
  env: Record<string, string | undefined> = {};
  url = '';
  #generatedKey: string | undefined;

  private constructor(
    readonly redis: TestRedis,
    readonly model: ScriptedModel,
    readonly bucket: TestBucket | null,
  ) {}

  static async start({
    services = serviceNames,
    env,
    config = '',
    redis,
    store = process.env.TEST_STORE,
  }: TestStackOptions = {}): Promise<TestStack> {
    const stack = new TestStack(
      await TestRedis.start(redis),
      await ScriptedModel.start(),
      store === 'bucket' ? await TestBucket.start() : null,
    );
    const configPath = join(stack.folder, 'crewline.yaml');
    await writeFile(configPath, config);
    stack.env = {
      ...cleanEnvironment(),
      ...modelEnvironment(stack.model),
      REDIS_URL: stack.redis.url,
      CREWLINE_DATA_DIR: stack.dataFolder,
      CREWLINE_CONFIG: configPath,
      // Only the tests of mutants have time for them.
      CREWLINE_MUTANT_SECONDS: '0',
      CREWLINE_PORT: String(await freePort()),
      ...stack.bucket?.env(),
      ...env,
    };
    await Promise.all(services.map((service) => stack.serve(service)));
    return stack;
  }

  get accessKey(): string | undefined {
    return (
      this.env.CREWLINE_ACCESS_KEY ??
      (this.#generatedKey =
        readAccessKey(this.env.CREWLINE_DATA_DIR ?? this.dataFolder) ?? this.#generatedKey)
    );
  }

  /** What a request needs to get in. */
  get headers(): Record<string, string> {
    return { authorization: `Bearer ${this.accessKey}` };
  }

  /** The settings with which the CLI uses the stack's gateway. */
  get cliEnv(): Record<string, string | undefined> {
    return { ...this.env, CREWLINE_URL: this.url };
  }

  get client(): CrewlineClient {
    return new CrewlineClient({ url: this.url, accessKey: this.accessKey });
  }

  async serve(service: ServiceName, env: Record<string, string> = {}): Promise<Started> {
    const disk = this.bucket &&
      service === 'tool-executor' && {
        CREWLINE_DATA_DIR: join(this.folder, `disk-${this.processes.length}`),
      };
    // The IPC channel ends the service if the test's process dies.
    const child = spawn(process.execPath, [join(ROOT, 'services', service, 'dist/main.js')], {
      cwd: this.folder,
      env: { ...this.env, ...disk, ...env },
      stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
    });
    const started = new Started(child);
    this.processes.push({ service, started });
    await started.printed(/"msg":"ready"/);
    if (service === 'gateway' && !this.url) {
      const [, port] = await started.printed(/"port":(\d+)/);
      this.url = `http://127.0.0.1:${port}`;
      this.env.CREWLINE_PORT = port;
    }
    return started;
  }

  /** Starts another gateway on a port of its own. */
  async addGateway(env: Record<string, string> = {}): Promise<{ url: string; started: Started }> {
    const started = await this.serve('gateway', { CREWLINE_PORT: '0', ...env });
    const [, port] = await started.printed(/"port":(\d+)/);
    return { url: `http://127.0.0.1:${port}`, started };
  }

  /** Runs `crewline` as a client of the stack's gateway. `env` is added to the stack's settings. */
  cli(args: string[], { env, ...options }: Parameters<typeof runCli>[1] = {}) {
    return runCli(args, { cwd: this.folder, ...options, env: { ...this.cliEnv, ...env } });
  }

  /** Stops every process of this service. */
  async kill(service: ServiceName, signal: NodeJS.Signals = 'SIGKILL'): Promise<void> {
    const victims = this.processes.filter((entry) => entry.service === service);
    await Promise.all(victims.map(({ started }) => started.stop(signal)));
  }

  /** Posts a job that needs no approval, with an idea that ties it to the script. */
  async post(script: Script, request: Partial<JobRequest> = {}): Promise<Job> {
    const idea = request.idea ?? `Idea ${randomUUID()}`;
    this.model.play(idea, script);
    return this.client.submit({ approval: 'auto', ...request, idea });
  }

  /** The job, once it has ended or waits for a person. */
  settled({ id }: { id: string }): Promise<Job> {
    return until(async () => {
      const job = await this.client.job(id, { wait: 10 });
      return job.status !== 'queued' && job.status !== 'running' && job;
    }, LONGEST_JOB_MS);
  }

  async build(script: Script, request?: Partial<JobRequest>): Promise<Job> {
    return this.settled(await this.post(script, request));
  }

  async log({ id }: { id: string }): Promise<Message[]> {
    const messages: Message[] = [];
    for (let after: string | undefined, isMore = true; isMore;) {
      const page = await this.client.messages(id, { after, limit: 1000 });
      messages.push(...page.items);
      [after, isMore] = [page.next ?? undefined, page.next !== null];
    }
    return messages;
  }

  async text({ id }: { id: string }, path: string): Promise<string> {
    return (await this.client.file(id, path)).text();
  }

  async paths({ id }: { id: string }): Promise<string[]> {
    return (await this.client.files(id)).items.map(({ path }) => path);
  }

  /** Unpacks the job's archive and returns its folder. */
  async download({ id }: { id: string }): Promise<string> {
    const folder = join(this.folder, randomUUID());
    await mkdir(folder);
    const input = new Uint8Array(await (await this.client.archive(id)).arrayBuffer());
    await execa('tar', ['-xz', '--no-same-owner', '-C', folder], { input });
    return folder;
  }

  async stop(): Promise<void> {
    await Promise.all(this.processes.map(({ started }) => started.stop()));
    this.model.stop();
    await Promise.all([this.redis.stop(), this.bucket?.stop()]);
    await execa('sh', ['-c', 'chmod -R u+rwX "$0"; rm -rf "$0"', this.folder]);
  }
}
