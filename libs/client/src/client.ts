import {
  isConversationId,
  isFinal,
  isLastMessage,
  type BudgetRequest,
  type Catalog,
  type Changes,
  type Delta,
  type Fleet,
  type IssueIdea,
  type Job,
  type JobRequest,
  type JobStatus,
  type Message,
  type MessageFilter,
  type Page,
  type Pruned,
  type PruneRequest,
  type Reply,
  type ResultFiles,
  type RetryRequest,
  type Spend,
} from '@crewline/contracts';
import { conversationPath, Conversations } from './conversations.ts';
import { isTransient } from './errors.ts';
import { readEvents } from './read-events.ts';
import { Transport, type ClientOptions } from './transport.ts';

export interface FollowOptions extends MessageFilter {
  /** A message's id, or `now`. */
  after?: string;
  signal?: AbortSignal;
  /** Told why when the stream is lost, and null when it is back. */
  onOutage?: (error: unknown) => void;
}

const waitToReconnect = () => new Promise((resolve) => setTimeout(resolve, 500));

const jobPath = (id: string, rest = '') => `/v1/jobs/${encodeURIComponent(id)}${rest}`;
const eitherPath = (id: string, rest = '') => (isConversationId(id) ? conversationPath : jobPath)(id, rest);
const logPath = (id: string | null) => (id === null ? '/v1/messages' : eitherPath(id, '/messages'));

/** A typed client of the gateway, for Node and for browsers. */
export class CrewlineClient {
  readonly conversations: Conversations;
  readonly #http: Transport;
  readonly #options: ClientOptions;

  constructor(options: ClientOptions) {
    this.#options = options;
    this.#http = new Transport(options);
    this.conversations = new Conversations(this.#http);
  }

  /** A client for one request that changes something. Sent again with the same key, that request acts only once. */
  once(idempotencyKey: string): CrewlineClient {
    const options = { ...this.#options, idempotencyKey };
    return new CrewlineClient(options);
  }

  catalog(): Promise<Catalog> {
    return this.#http.json('/v1/catalog');
  }

  /** With an `idempotencyKey`, a repeat returns the same job. */
  submit(request: JobRequest, { idempotencyKey }: { idempotencyKey?: string } = {}): Promise<Job> {
    const client = idempotencyKey ? this.once(idempotencyKey) : this;
    return client.#http.json('/v1/jobs', { method: 'POST', json: request });
  }

  /** A new job that goes on from a failed, cancelled or unverified one. */
  retry(id: string, request: RetryRequest = {}): Promise<Job> {
    return this.#http.json(jobPath(id, '/retry'), { method: 'POST', json: request });
  }

  /** Takes a .tar.gz of a project, and returns the id for a job's `upload`. */
  async upload(archive: Blob): Promise<string> {
    const call = { method: 'POST', body: archive, headers: { 'content-type': 'application/gzip' } };
    return (await this.#http.json<{ id: string }>('/v1/uploads', call)).id;
  }

  /** `q` is words of the idea, or an id. A page of a search may be short, or empty, and still have a `next`. */
  jobs(
    query: { status?: JobStatus; q?: string; thread?: string; limit?: number; cursor?: string } = {},
  ): Promise<Page<Job>> {
    return this.#http.json('/v1/jobs', { query });
  }

  /** With `wait`, the answer is held for up to that many seconds while the job is queued or running. */
  job(id: string, { wait, signal }: { wait?: number; signal?: AbortSignal } = {}): Promise<Job> {
    return this.#http.json(jobPath(id), { query: { wait }, signal });
  }

  reply(id: string, reply: Reply): Promise<Job> {
    return this.#http.json(jobPath(id, '/reply'), { method: 'POST', json: reply });
  }

  steer(id: string, text: string): Promise<Job> {
    return this.#http.json(jobPath(id, '/steer'), { method: 'POST', json: { text } });
  }

  pause(id: string): Promise<Job> {
    return this.#http.json(jobPath(id, '/pause'), { method: 'POST' });
  }

  resume(id: string, budget?: BudgetRequest): Promise<Job> {
    return this.#http.json(jobPath(id, '/resume'), { method: 'POST', json: { budget } });
  }

  cancel(id: string): Promise<Job> {
    return this.#http.json(jobPath(id, '/cancel'), { method: 'POST' });
  }

  /** Takes a conversation's id too, as do `messages`, `follow` and `deltas`. */
  async remove(id: string): Promise<void> {
    await this.#http.send(eitherPath(id), { method: 'DELETE' });
  }

  prune(request: PruneRequest): Promise<Pruned> {
    return this.#http.json('/v1/prune', { method: 'POST', json: request });
  }

  /** The whole change as a patch. Its bytes need not be UTF-8. */
  diff(id: string): Promise<Response> {
    return this.#http.send(jobPath(id, '/diff'));
  }

  changes(id: string, query: { task?: number; since?: 'patch' | 'start' } = {}): Promise<Changes> {
    return this.#http.json(jobPath(id, '/changes'), { query });
  }

  /** One of the versions that `changes` names. */
  blob(id: string, blob: string): Promise<Response> {
    return this.#http.send(jobPath(id, `/blobs/${encodeURIComponent(blob)}`));
  }

  async taskDiff(id: string, task: number): Promise<string> {
    return (await this.#http.send(jobPath(id, `/tasks/${task}/diff`))).text();
  }

  /** Provisional text of the model calls in flight, until the signal fires. What an outage hides is lost. */
  async *deltas(id: string, signal: AbortSignal, onListening?: () => void): AsyncIterable<Delta> {
    while (!signal.aborted) {
      try {
        const response = await this.#http.send(eitherPath(id, '/deltas'), { signal });
        onListening?.();
        yield* readEvents<Delta>(response);
      } catch (error) {
        if (!signal.aborted && !isTransient(error)) throw error;
      }
      if (!signal.aborted) await waitToReconnect();
    }
  }

  files(id: string): Promise<ResultFiles> {
    return this.#http.json(jobPath(id, '/files'));
  }

  file(id: string, path: string): Promise<Response> {
    return this.#http.send(jobPath(id, `/files/${path.split('/').map(encodeURIComponent).join('/')}`));
  }

  archive(id: string): Promise<Response> {
    return this.#http.send(jobPath(id, '/archive'));
  }

  /** An address that serves the job's code as a sandboxed site, for an hour and without a key. */
  preview(id: string): Promise<{ url: string }> {
    return this.#http.json(jobPath(id, '/preview'), { method: 'POST' });
  }

  /** Reads an issue on one of the gateway's git hosts. */
  issue(url: string): Promise<IssueIdea> {
    return this.#http.json('/v1/issue', { query: { url } });
  }

  spend(query: { days?: number } = {}): Promise<Spend> {
    return this.#http.json('/v1/spend', { query });
  }

  workers(): Promise<Fleet> {
    return this.#http.json('/v1/workers');
  }

  /** A null job stands for the fleet, whose log can also be read backwards, with `before`. */
  messages(
    id: string | null,
    query: MessageFilter & { after?: string; before?: string; limit?: number } = {},
  ): Promise<Page<Message>> {
    return this.#http.json(logPath(id), { query });
  }

  /** A log, live, with no gap and no repeat across lost connections. A job's ends after its last message. */
  async *follow(
    id: string | null,
    { after, signal, onOutage, ...filter }: FollowOptions = {},
  ): AsyncIterable<Message> {
    let hasConnected = false;
    while (!signal?.aborted) {
      try {
        // Asked first, so that a stream which then ends in good order has held all that there is.
        const hadEnded =
          id !== null &&
          !isConversationId(id) &&
          hasConnected &&
          isFinal((await this.job(id, { signal })).status);
        const call = { query: { ...filter, after }, headers: { accept: 'text/event-stream' }, signal };
        const response = await this.#http.send(logPath(id), call);
        after = response.headers.get('crewline-after') ?? after;
        if (hasConnected) onOutage?.(null);
        hasConnected = true;
        for await (const message of readEvents<Message>(response)) {
          after = message.id;
          yield message;
          if (id !== null && isLastMessage(message)) return;
        }
        if (hadEnded) return;
      } catch (error) {
        if (signal?.aborted) return;
        if (!hasConnected || !isTransient(error)) throw error;
        onOutage?.(error);
        await waitToReconnect();
      }
    }
  }
}
