import type { CrewlineClient } from '@crewline/client';
import { errorMessage, printable, type Conversation, type Job, type Message } from '@crewline/contracts';
import { EventEmitter, once } from 'node:events';

/** Shows a job's or a conversation's log as it grows, and knows how far it has come. */
export abstract class LogDisplay<View extends Job | Conversation> implements Disposable {
  readonly #events = new EventEmitter();
  readonly #closed = new AbortController();
  protected readonly closed = this.#closed.signal;
  #reason: string | undefined;

  /** Messages up to `seq` have been seen before. */
  constructor(
    client: CrewlineClient,
    id: string,
    protected seq: number,
  ) {
    void this.#follow(client, id);
  }

  abstract print(text: string): void;
  protected abstract showMessage(message: Message): void;

  show(view: View): void {
    // These reasons are in no message of the log.
    const reason =
      view.reason && ['no_worker', 'storage_full', 'storage_missing'].includes(view.reason.code)
        ? view.reason.message
        : undefined;
    if (reason && reason !== this.#reason) this.print(`  ${printable(reason)}`);
    this.#reason = reason;
  }

  /** Waits until all that led to this state is printed. */
  async catchUp(view: View): Promise<void> {
    while (this.seq < view.messageCount) await once(this.#events, 'line');
  }

  /** Fires once it has moved on from this state, as when someone else has replied. */
  nextMessage(): AbortSignal {
    const moved = new AbortController();
    this.#events.once('reply', () => moved.abort());
    return moved.signal;
  }

  [Symbol.dispose](): void {
    this.#closed.abort();
  }

  async #follow(client: CrewlineClient, id: string): Promise<void> {
    try {
      for await (const message of client.follow(id, { signal: this.closed })) {
        if (message.seq <= this.seq) continue;
        this.seq = message.seq;
        this.showMessage(message);
        this.#events.emit('line');
        if (message.sender === 'user' || message.metadata.event === 'job_ended') this.#events.emit('reply');
      }
    } catch (error) {
      this.print(printable(`The log cannot be followed: ${errorMessage(error)}`));
    } finally {
      this.seq = Infinity;
      this.#events.emit('line');
    }
  }
}
