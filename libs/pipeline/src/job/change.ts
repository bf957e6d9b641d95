import type { HistoryEntry, Message, NewMessage } from '@crewline/contracts';
import type { JobState, Run } from './state.ts';

type Metadata = Message['metadata'];

/** The next state of a job, with all that must be committed together with it. */
export class Change {
  readonly state: JobState;
  readonly messages: NewMessage[] = [];
  readonly entries: { runId: string; entry: HistoryEntry }[] = [];

  constructor(
    before: JobState,
    readonly now: number,
  ) {
    this.state = { ...copyOf({ ...before, brief: null }), brief: before.brief, updatedAt: now };
  }

  say(
    sender: string,
    receiver: string,
    type: Message['type'],
    content: string,
    metadata: Metadata = {},
  ): void {
    const timestamp = new Date(this.now).toISOString();
    const seq = ++this.state.seq;
    this.messages.push({ jobId: this.state.id, seq, sender, receiver, type, content, metadata, timestamp });
  }

  /** Tells the user what the pipeline did. */
  announce(event: string, content: string, metadata: Metadata = {}): void {
    this.say('pipeline', 'user', 'status', content, { event, ...metadata });
  }

  remember(run: Run, entry: HistoryEntry): void {
    run.historyLength++;
    this.entries.push({ runId: run.id, entry });
  }
}

/** State is plain JSON, which this copies several times faster than structuredClone, and its texts not at all. */
function copyOf<Value>(value: Value): Value {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(copyOf) as Value;
  const copy = { ...value };
  for (const key in copy) copy[key] = copyOf(copy[key]);
  return copy;
}

/** The metadata that ties a message to its run. */
export function about(run: Run): Metadata {
  return run.task === null ? { run: run.id } : { run: run.id, task: run.task };
}
