import { isTransient } from '@crewline/client';
import { isLastMessage, limits, type Delta, type Message } from '@crewline/contracts';
import { client, reportFailure } from './session.ts';
import { Shared } from './shared.ts';

export interface LogView {
  messages: Message[];
  /** The provisional text of each model call in flight. */
  drafts: Delta[];
  /** Only the fleet's log begins in the middle. */
  hasEarlier: boolean;
  failure?: string | undefined;
}

const REDRAW_MS = 100;
const POLL_MS = 1_000;
const RETRY_MS = 2_000;
const EARLIER_MESSAGES = 500;
/** As many as the fleet's log itself keeps. */
const FLEET_MESSAGES = 50_000;

const sleep = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

/** A job's log, or with a null id the fleet's. What arrives is gathered, and shown ten times a second at most. */
export class LiveLog {
  readonly view = new Shared<LogView>({ messages: [], drafts: [], hasEarlier: false });
  #messages: Message[] = [];
  readonly #drafts = new Map<string, Delta>();
  /** By run: the `seq` at which its latest model call ended. */
  readonly #answeredAt = new Map<string, number>();
  #hasEarlier = false;
  #failure: string | undefined;
  #isRedrawDue = false;
  #loadingEarlier: Promise<void> | undefined;

  constructor(
    private readonly id: string | null,
    private readonly job: string | undefined,
  ) {}

  async follow(mode: 'streams' | 'polls', signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      try {
        if (this.id === null && this.#messages.length === 0) await this.loadEarlier();
        const after = this.#messages.at(-1)?.id;
        const { job } = this;
        const messages =
          mode === 'streams' ? client.follow(this.id, { after, job, signal }) : this.#poll(after, signal);
        for await (const message of messages) if (!signal.aborted) this.#take(message);
        return;
      } catch (error) {
        if (!isTransient(error)) {
          this.#failure = reportFailure(error);
          return this.#changed();
        }
        await sleep(RETRY_MS);
      }
    }
  }

  async followDrafts(signal: AbortSignal): Promise<void> {
    try {
      for await (const delta of client.deltas(this.id ?? '', signal)) {
        // Drafts travel apart from the log, so one may come after its own answer.
        if (delta.afterSeq < (this.#answeredAt.get(delta.run) ?? 0)) continue;
        const before = this.#drafts.get(delta.run);
        const start = before?.call === delta.call ? before.text : delta.offset > 0 ? '…' : '';
        this.#drafts.set(delta.run, { ...delta, text: start + delta.text });
        this.#changed();
      }
    } catch {
      // The log itself reports the same failure.
    }
    this.#drafts.clear();
    this.#changed();
  }

  loadEarlier(): Promise<void> {
    const load = async () => {
      const query = { before: this.#messages[0]?.id ?? 'now', job: this.job, limit: EARLIER_MESSAGES };
      const { items, next } = await client.messages(null, query);
      this.#messages = [...items.toReversed(), ...this.#messages];
      this.#hasEarlier = next !== null;
      this.#changed();
    };
    return (this.#loadingEarlier ??= load().finally(() => (this.#loadingEarlier = undefined)));
  }

  async *#poll(start: string | undefined, signal: AbortSignal): AsyncIterable<Message> {
    for (let after = start; !signal.aborted;) {
      const { items, next } = await client.messages(this.id, {
        after,
        job: this.job,
        limit: limits.pageSize,
      });
      yield* items;
      after = items.at(-1)?.id ?? after;
      if (this.id !== null && items.some(isLastMessage)) return;
      if (!next) await sleep(POLL_MS);
    }
  }

  #take(message: Message): void {
    this.#messages.push(message);
    if (message.metadata.event === 'model_called') {
      const run = String(message.metadata.run);
      this.#answeredAt.set(run, message.seq);
      if ((this.#drafts.get(run)?.afterSeq ?? 0) < message.seq) this.#drafts.delete(run);
    }
    this.#changed();
  }

  #changed(): void {
    if (this.#isRedrawDue) return;
    this.#isRedrawDue = true;
    setTimeout(() => {
      this.#isRedrawDue = false;
      if (this.id === null) this.#messages.splice(0, this.#messages.length - FLEET_MESSAGES);
      const shown = this.view.value.messages;
      const isSame = shown.length === this.#messages.length && shown.at(-1) === this.#messages.at(-1);
      this.view.value = {
        messages: isSame ? shown : [...this.#messages],
        drafts: [...this.#drafts.values()],
        hasEarlier: this.#hasEarlier,
        failure: this.#failure,
      };
    }, REDRAW_MS);
  }
}
