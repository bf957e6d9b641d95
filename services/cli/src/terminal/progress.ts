import type { CrewlineClient } from '@crewline/client';
import { printable, type Job, type Message } from '@crewline/contracts';
import { createLogUpdate } from 'log-update';
import { statusBar } from './job-text.ts';
import { LogDisplay } from './log-display.ts';
import { progressLine } from './message-line.ts';

/** A job's messages as lines, with a status bar under them in a terminal. */
export class Progress extends LogDisplay<Job> {
  readonly #bar;
  #barText = '';

  constructor(
    client: CrewlineClient,
    jobId: string,
    seq: number,
    private readonly stream: NodeJS.WriteStream,
    private readonly showsDocuments: boolean,
  ) {
    super(client, jobId, seq);
    this.#bar =
      stream.isTTY && process.env.TERM !== 'dumb' ? createLogUpdate(stream, { showCursor: true }) : null;
  }

  print(text: string): void {
    this.#bar?.clear();
    this.stream.write(`${text}\n`);
    if (this.#barText) this.#bar?.(this.#barText);
  }

  override show(job: Job): void {
    if (!this.#bar) return super.show(job);
    this.#barText = statusBar(job);
    this.#bar(this.#barText);
  }

  override async catchUp(job: Job): Promise<void> {
    await super.catchUp(job);
    this.#hideBar();
  }

  override [Symbol.dispose](): void {
    super[Symbol.dispose]();
    this.#hideBar();
  }

  protected showMessage(message: Message): void {
    const line = progressLine(message);
    if (line) this.print(line);
    const isForUser = message.type === 'document' && message.receiver === 'user';
    if (isForUser && this.showsDocuments) this.print(`\n${printable(message.content).trim()}\n`);
  }

  #hideBar(): void {
    this.#barText = '';
    this.#bar?.clear();
  }
}
