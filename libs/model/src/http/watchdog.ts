import type { ModelEndpoint } from '@crewline/contracts';

export const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Aborts a call when the caller does, or when its first token, next chunk or end is overdue. */
export class Watchdog {
  /** Which limit ran out, in words. */
  expired: string | undefined;
  readonly #controller = new AbortController();
  readonly signal = this.#controller.signal;
  readonly abort = () => this.#controller.abort();
  readonly #caller: AbortSignal;
  readonly #gapMs: number;
  readonly #total: NodeJS.Timeout;
  #silence: NodeJS.Timeout;
  #hasBegun = false;

  constructor({ firstTokenMs, gapMs, totalMs }: ModelEndpoint['timeouts'], caller: AbortSignal) {
    this.#caller = caller;
    this.#gapMs = gapMs;
    this.#total = this.#timer(totalMs, 'The model did not finish within');
    this.#silence = this.#timer(firstTokenMs, 'The model sent no first token within');
    caller.addEventListener('abort', this.abort);
  }

  /** Call it for each chunk from the first token on. */
  progress(): void {
    if (this.#hasBegun) {
      this.#silence.refresh();
      return;
    }
    this.#hasBegun = true;
    clearTimeout(this.#silence);
    this.#silence = this.#timer(this.#gapMs, 'The reply stalled for');
  }

  stop(): void {
    clearTimeout(this.#total);
    clearTimeout(this.#silence);
    this.#caller.removeEventListener('abort', this.abort);
  }

  #timer(ms: number, words: string): NodeJS.Timeout {
    const expire = () => {
      this.expired ??= `${words} ${ms / 1000} s.`;
      this.abort();
    };
    return setTimeout(expire, Math.min(ms, LONGEST_TIMER_MS));
  }
}
