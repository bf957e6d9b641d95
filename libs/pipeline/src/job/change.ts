import type {
  HistoryEntry,
  LogEvent,
  Message,
  Metadata,
  NewMessage,
  PauseCode,
  Reason,
  Subject,
} from '@crewline/contracts';
import type { Run } from '../runs/run-state.ts';
import { buildOf } from './lookups.ts';
import type { BuildState, ConversationState, JobState } from './state.ts';

/** The next state of a job, with all that must be committed together with it. */
export class Change<State extends JobState = JobState> {
  readonly state: State;
  readonly messages: NewMessage[] = [];
  readonly entries: { runId: string; entry: HistoryEntry }[] = [];
  /** In base64, by id. */
  readonly pictures = new Map<string, string>();

  constructor(
    before: State,
    readonly now: number,
  ) {
    this.state = { ...before, updatedAt: now };
    // The brief never changes, and a commit knows that by its identity.
    for (const key in before) if (key !== 'brief') this.state[key] = copyOf(this.state[key]);
  }

  isBuild(): this is BuildChange {
    return this.state.kind === 'build';
  }

  isConversation(): this is Change<ConversationState> {
    return this.state.kind === 'conversation';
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
  announce(content: string, event: LogEvent & Subject): void {
    this.say('pipeline', 'user', 'status', content, event);
  }

  /** Pauses the job, and tells the user why. */
  pause(reason: Reason<PauseCode>): void {
    this.state.pause = reason;
    this.announce(`Paused (${reason.code}): ${reason.message}`, { event: 'paused', reason });
  }

  /** Gives the lane's next step a new id. */
  nextEpoch(lane: string): void {
    this.state.epochs[lane] = (this.state.epochs[lane] ?? 0) + 1;
  }

  remember(run: Run, entry: HistoryEntry): void {
    run.historyLength++;
    this.entries.push({ runId: run.id, entry });
  }
}

export type BuildChange = Change<BuildState>;

/** For what only a build's steps and agents can bring about. */
export function asBuild(change: Change): BuildChange {
  buildOf(change.state);
  return change as BuildChange;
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
export function about(run: Run): Subject {
  return run.task === null ? { run: run.id } : { run: run.id, task: run.task };
}
