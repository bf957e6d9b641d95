import type { CrewlineClient } from '@crewline/client';
import {
  oneLine,
  printable,
  type Conversation,
  type Delta,
  type Message,
  type Metadata,
} from '@crewline/contracts';
import { LogDisplay } from './log-display.ts';
import { paint } from './output.ts';

const QUIET_EVENTS: Metadata['event'][] = [
  'model_called',
  'conversation_started',
  'compaction_asked',
  'paused',
  'unanswered',
  'undone',
];

/** A conversation in the terminal: the agent's words stream to `out`, and what it does goes to standard error. */
export class Transcript extends LogDisplay<Conversation> {
  /** Resolves once no streamed text can be missed. */
  readonly listening: Promise<void>;
  /** The model call whose text is on the screen, and how much of it. */
  #draft = { call: '', text: '' };
  /** Deltas travel apart from the log, so they may come ahead of it, or after their own message. */
  #early: Delta[] = [];
  #lastCallEnd = 0;

  constructor(
    client: CrewlineClient,
    { id, messageCount }: Conversation,
    private readonly out: NodeJS.WriteStream,
  ) {
    super(client, id, messageCount);
    // Without deltas, each answer is still printed whole.
    this.listening = new Promise((resolve) => void this.#listen(client, id, resolve).catch(() => resolve()));
  }

  print(text: string): void {
    this.#endDraft();
    process.stderr.write(`${text}\n`);
  }

  override async catchUp(conversation: Conversation): Promise<void> {
    await super.catchUp(conversation);
    this.#lastCallEnd = conversation.messageCount;
    this.#endDraft();
  }

  protected showMessage({ receiver, type, content, metadata, seq }: Message): void {
    const { event } = metadata;
    const aside = (text: string) => oneLine(printable(text), 200);
    if (event === 'model_called') this.#lastCallEnd = seq;
    if (event === 'said' || (type === 'result' && receiver === 'user' && event !== 'undone'))
      this.#finish(content);
    else if (type === 'tool_call') this.print(paint.dim(`  ${aside(describeCall(metadata))}`));
    else if (type === 'tool_result' && !metadata.ok) this.print(paint.red(`  ${aside(content)}`));
    else if (type === 'status' && !QUIET_EVENTS.includes(event)) this.print(paint.dim(`  ${aside(content)}`));
    for (const delta of this.#early.splice(0)) this.#showDelta(delta);
  }

  async #listen(client: CrewlineClient, id: string, onListening: () => void): Promise<void> {
    for await (const delta of client.deltas(id, this.closed, onListening)) this.#showDelta(delta);
  }

  #showDelta(delta: Delta): void {
    if (delta.afterSeq > this.seq) return void this.#early.push(delta);
    if (delta.afterSeq < this.#lastCallEnd) return;
    if (delta.call !== this.#draft.call) {
      this.#endDraft();
      this.#draft.call = delta.call;
    }
    if (delta.offset !== this.#draft.text.length) return;
    this.out.write(printable(this.#draft.text ? delta.text : delta.text.trimStart()));
    this.#draft.text += delta.text;
  }

  /** Prints what streaming has not. */
  #finish(content: string): void {
    const [shown, whole] = [this.#draft.text.trimStart(), content.trim()];
    const isContinued = whole.startsWith(shown.trimEnd());
    if (!isContinued) this.#endDraft();
    this.out.write(`${printable(isContinued ? whole.slice(shown.length) : whole)}\n`);
    this.#draft = { call: '', text: '' };
  }

  #endDraft(): void {
    if (this.#draft.text.trim()) this.out.write('\n');
    this.#draft = { call: '', text: '' };
  }
}

function describeCall({ tool, arguments: given }: Message['metadata']): string {
  const values = Object.values(given ?? {}).map((value) =>
    typeof value === 'string' ? value : JSON.stringify(value),
  );
  return `${String(tool)}(${values.join(', ')})`;
}
