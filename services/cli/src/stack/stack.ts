import { agentNames, modelVariables, SetupError, type ServiceName } from '@crewline/contracts';
import { ensureProgram, freePort, prepareLocalModel, type LocalModel } from '@crewline/programs';
import { FROM_FILES, modelKeyNames, type Environment, type Settings } from '@crewline/settings';
import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { redisSocket } from './data-folder.ts';
import { keepFlushed, localModelProcess, redisProcess, serviceProcess } from './process-specs.ts';
import { Supervised, type ProcessSpec } from './supervised.ts';

export interface StackOptions {
  settings: Settings;
  coders: number;
  local: boolean;
  /** Whether the gateway may take any free port when the default one is taken. */
  mayMove: boolean;
  sockets: string;
  lockDescriptor: number;
  /** What the user should hear, and all that the processes print. */
  report: (line: string) => void;
  log: (source: string, line: string) => void;
}

/** A port that was free may be taken by the time that the gateway has started. */
const MAX_PORT_TRIES = 5;

/** Redis and every service, each a process of its own. */
export class Stack {
  /** Redis and the local model, which stop after the services that use them. */
  readonly #servers: Supervised[] = [];
  readonly #services: Supervised[] = [];
  readonly #stopping = new AbortController();
  #redis: Promise<string> | undefined;
  #gateway: Promise<string> | undefined;
  #executor: Promise<void> | undefined;
  #agents: Promise<void> | undefined;
  #localModel: Promise<LocalModel> | undefined;

  constructor(private readonly options: StackOptions) {}

  /** Returns the gateway's address. A client that only reads needs no more than this. */
  gateway(): Promise<string> {
    return (this.#gateway ??= this.#startGateway());
  }

  executor(): Promise<void> {
    return (this.#executor ??= this.#startExecutor());
  }

  agents(): Promise<void> {
    return (this.#agents ??= this.#startAgents());
  }

  async stop(drainMs: number): Promise<void> {
    this.#stopping.abort();
    await Promise.all(this.#services.map((service) => service.stop(drainMs)));
    await Promise.all(this.#servers.map((server) => server.stop()));
  }

  async #startGateway(): Promise<string> {
    const { settings, mayMove, local } = this.options;
    const pipeline =
      settings.environment.CREWLINE_PIPELINE ?? (local ? (await this.#prepareLocalModel()).pipeline : '');
    const { CREWLINE_HOST: host, CREWLINE_PORT: wanted } = settings;
    const mayChoose = wanted === 0 || (mayMove && !settings.environment.CREWLINE_PORT);
    const reachable = ['0.0.0.0', '::'].includes(host) ? '127.0.0.1' : host;
    for (let tries = 1; ; tries++) {
      const port = (tries === 1 && wanted) || (await freePort());
      try {
        await this.#startService('gateway', { CREWLINE_PORT: String(port), CREWLINE_PIPELINE: pipeline });
        return `http://${reachable.includes(':') ? `[${reachable}]` : reachable}:${port}`;
      } catch (error) {
        const isTaken = error instanceof SetupError && error.message.startsWith('Port ');
        if (!isTaken || !mayChoose || tries === MAX_PORT_TRIES) throw error;
      }
    }
  }

  async #startExecutor(): Promise<void> {
    const { settings, report } = this.options;
    await this.#redisUrl();
    if (process.platform === 'linux' && ['auto', 'bubblewrap'].includes(settings.CREWLINE_SANDBOX)) {
      // Without it the stack still runs, and a job pauses with the remedy at its first command.
      await ensureProgram('bubblewrap', this.#fetching()).catch((error: Error) => report(error.message));
    }
    await this.#startService('tool-executor');
  }

  async #startAgents(): Promise<void> {
    const { coders, local, settings } = this.options;
    const keys = Object.fromEntries(
      modelKeyNames(settings).map((name) => [name, settings.environment[name] ?? '']),
    );
    const model = local ? await this.#startLocalModel() : keys;
    const replicas = agentNames.flatMap((name) =>
      Array.from({ length: name === 'coder' ? coders : 1 }, () => name),
    );
    const config = local ? configFor(await this.#prepareLocalModel(), settings.config) : settings.config;
    await Promise.all(replicas.map((name) => this.#startService(name, model, config)));
  }

  #prepareLocalModel(): Promise<LocalModel> {
    const { CREWLINE_LOCAL_MODEL: model, environment } = this.options.settings;
    const hub = { url: environment.HF_ENDPOINT, token: environment.HF_TOKEN };
    return (this.#localModel ??= prepareLocalModel({ ...this.#fetching(), model, hub }));
  }

  async #startLocalModel(): Promise<Environment> {
    const { settings, log, report } = this.options;
    const model = await this.#prepareLocalModel();
    const port = await freePort();
    report(`Loading ${model.name}`);
    const key = randomBytes(32).toString('hex');
    await this.#start(this.#servers, localModelProcess(model, port, key, log));
    return {
      ...Object.fromEntries([...modelVariables.values()].map((name) => [name, ''])),
      OPENAI_BASE_URL: `http://127.0.0.1:${port}/v1`,
      [settings.config.defaults.apiKeyEnv ?? 'OPENAI_API_KEY']: key,
      OPENAI_MODEL: model.name,
      CREWLINE_CONTEXT_TOKENS: String(model.contextTokens),
      CREWLINE_TOOL_CALLS:
        settings.CREWLINE_TOOL_CALLS ?? (model.toolCalls === 'native' ? '' : model.toolCalls),
      CREWLINE_FALLBACK_MODEL: '',
      // An edit to .env must not send the job to the model that is named there.
      [FROM_FILES]: '',
      // On a laptop's processor a long prompt takes minutes, and requests queue behind each other.
      CREWLINE_MODEL_TIMEOUT_SECONDS: String(settings.CREWLINE_MODEL_TIMEOUT_SECONDS ?? 3_600),
    };
  }

  #redisUrl(): Promise<string> {
    return (this.#redis ??= this.#startRedis());
  }

  async #startRedis(): Promise<string> {
    const { settings, sockets, lockDescriptor, log } = this.options;
    if (settings.REDIS_URL) return settings.REDIS_URL;
    const redis = await ensureProgram('redis', this.#fetching());
    const socket = redisSocket(sockets);
    const folder = join(settings.CREWLINE_DATA_DIR, 'redis');
    await this.#start(this.#servers, redisProcess(redis, folder, socket, lockDescriptor, log));
    void keepFlushed(folder, this.#stopping.signal);
    return socket;
  }

  /** A service gets the settings as they were read here, without model keys unless `extra` holds them. */
  async #startService(
    name: ServiceName,
    extra: Environment = {},
    config = this.options.settings.config,
  ): Promise<void> {
    const { settings, log } = this.options;
    const keyNames = modelKeyNames(settings);
    const shared = Object.entries(settings.environment).filter(([variable]) => !keyNames.includes(variable));
    const env = {
      ...Object.fromEntries(shared),
      // One port cannot serve them all.
      CREWLINE_METRICS_PORT: '',
      REDIS_URL: await this.#redisUrl(),
      ...extra,
    };
    await this.#start(this.#services, serviceProcess(name, env, config, log));
  }

  async #start(group: Supervised[], spec: ProcessSpec): Promise<void> {
    this.#stopping.signal.throwIfAborted();
    const supervised = new Supervised(spec, this.options.report);
    group.push(supervised);
    await supervised.start();
  }

  #fetching() {
    return { onProgress: this.options.report, signal: this.#stopping.signal };
  }
}

/** A local model is free, and its jobs never leave the machine for a fallback. */
function configFor({ name }: LocalModel, config: Settings['config']): Settings['config'] {
  const agents = Object.entries(config.agents).map(
    ([agent, entry]) => [agent, { ...entry, fallback: undefined }] as const,
  );
  return {
    ...config,
    defaults: { ...config.defaults, fallback: undefined },
    agents: Object.fromEntries(agents),
    prices: { [name]: { input: 0, output: 0 }, ...config.prices },
  };
}
