import {
  clipText,
  describeCount,
  matchesFilter,
  messageFilterSchema,
  messageTypes,
  plural,
  type Message,
} from '@crewline/contracts';
import { useMemo, useState } from 'preact/hooks';
import type { Log } from '../data/use-log.ts';
import { Party } from '../parts/badge.tsx';
import { Card, Empty, Failure, Output } from '../parts/card.tsx';
import { Choice, Search } from '../parts/choice.tsx';
import { Action, say } from '../parts/form.tsx';
import { exactJson } from '../parts/wording.ts';
import { useChoices } from '../router.ts';
import { JobName, pageOf } from './job-name.tsx';
import { MessageRows, Parties } from './message-rows.tsx';

interface Props {
  log: Log;
  title?: string;
  /** For the fleet's log. */
  namesJobs?: boolean;
}

const SHOWN_CHARACTERS = 100_000;
const DRAFT_CHARACTERS = 2_000;
const reveal = (element: Element | null) => element?.scrollIntoView({ block: 'nearest' });

export function LogCard({ log, title = 'Message log', namesJobs = false }: Props) {
  const { messages, drafts, failure } = log;
  const { agent, type, task, q = '' } = useChoices().chosen;
  const [selected, setSelected] = useState<Message>();
  const shown = useMemo(() => {
    const filter = messageFilterSchema.safeParse({ agent, type, task }).data ?? {};
    const words = q.toLowerCase();
    return messages.filter(
      (message) =>
        matchesFilter(message, filter) && (!words || message.content.toLowerCase().includes(words)),
    );
  }, [messages, agent, type, task, q]);
  const part = shown.length < messages.length ? `${describeCount(shown.length)} of ` : '';

  return (
    <Card title={title} aside={<small>{part + plural(messages.length, 'message')}</small>}>
      <Filters log={log} />
      <Failure text={failure} />
      {shown.length > 0 ? (
        <MessageRows
          messages={shown}
          selected={selected}
          onSelect={setSelected}
          namesJobs={namesJobs}
          // The button says why if this fails.
          onTop={() => void (log.hasEarlier && log.loadEarlier().catch(() => {}))}
        />
      ) : (
        <Empty>{messages.length > 0 ? 'No message matches these filters.' : 'No messages yet.'}</Empty>
      )}
      {drafts.map((draft) => (
        <div key={draft.run} class="draft" data-party={draft.agent}>
          <small>
            <Party name={draft.agent} task={draft.task} /> is writing
          </small>
          <div>
            <p>{draft.text.slice(-DRAFT_CHARACTERS)}</p>
          </div>
        </div>
      ))}
      {selected && <Opened message={selected} namesJob={namesJobs} onClose={() => setSelected(undefined)} />}
    </Card>
  );
}

function Filters({ log: { messages, hasEarlier, loadEarlier } }: { log: Log }) {
  const { chosen, linkWith } = useChoices();
  const { agents, tasks } = useMemo(() => {
    const [parties, numbers] = [new Set<string>(), new Set<number>()];
    for (const { sender, receiver, metadata } of messages) {
      parties.add(sender).add(receiver);
      if (typeof metadata.task === 'number') numbers.add(metadata.task);
    }
    return { agents: [...parties].sort(), tasks: [...numbers].sort((a, b) => a - b) };
  }, [messages]);
  return (
    <div class="filters">
      <Search label="Search the log" />
      <Choice name="agent" label="Agent" options={agents} />
      <Choice name="type" label="Type" options={messageTypes} />
      {tasks.length > 0 && (
        <Choice name="task" label="Task" options={tasks} words={(number) => `Task ${number}`} />
      )}
      {chosen.job && (
        <a class="chip" href={linkWith({ job: undefined })} title="Show every job">
          <JobName id={chosen.job} /> ×
        </a>
      )}
      {hasEarlier && (
        <Action run={() => loadEarlier().then(say('Earlier messages are above.'))}>Load earlier</Action>
      )}
    </div>
  );
}

function Opened({
  message,
  namesJob,
  onClose,
}: {
  message: Message;
  namesJob: boolean;
  onClose: () => void;
}) {
  const { linkWith } = useChoices();
  return (
    <article ref={reveal} class="opened stack" aria-label="The open message">
      <div class="row">
        <Parties message={message} />
        <small>
          {message.type} · no. {message.seq}
        </small>
        {namesJob && <a href={pageOf(message.jobId)}>Open its job</a>}
        {namesJob && <a href={linkWith({ job: message.jobId })}>Show only its job</a>}
        <button onClick={onClose}>Close</button>
      </div>
      <Output label="Its text" text={clipText(message.content, SHOWN_CHARACTERS)} />
      <details>
        <summary>Metadata</summary>
        <Output label="Its metadata" text={clipText(exactJson(message.metadata), SHOWN_CHARACTERS)} />
      </details>
    </article>
  );
}
