import { oneLine, type Message } from '@crewline/contracts';
import type { Log } from '../data/use-log.ts';
import { Party } from '../parts/badge.tsx';
import { Failure } from '../parts/card.tsx';
import { Markdown } from '../parts/markdown.tsx';

const SHOWN = 300;
const reveal = (element: Element | null) => element?.scrollIntoView({ block: 'center' });

function isShown({ type, metadata }: Message): boolean {
  if (type === 'tool_result') return metadata.ok === false;
  return (
    type !== 'question' && metadata.event !== 'model_called' && metadata.event !== 'conversation_started'
  );
}

/** A conversation's log as people read it: what was said, and one line for each thing that was done. */
export function Dialogue({ log: { messages, drafts, failure } }: { log: Log }) {
  const all = messages.filter(isShown);
  return (
    <ol class="dialogue" aria-label="Dialogue" aria-live="polite">
      {all.length > SHOWN && <li class="aside">Earlier messages are in the message log.</li>}
      {all.slice(-SHOWN).map((message) => (
        <Entry key={message.id} message={message} isLast={message === all.at(-1)} />
      ))}
      {drafts.map(({ call, agent, text }) => (
        <li key={call} data-party={agent} aria-hidden>
          <Party name={agent} />
          <p dir="auto">{text}</p>
        </li>
      ))}
      <Failure text={failure} />
    </ol>
  );
}

function Entry({
  message: { sender, type, content, metadata },
  isLast,
}: {
  message: Message;
  isLast: boolean;
}) {
  const ref = isLast ? reveal : undefined;
  if (type !== 'input' && type !== 'result' && metadata.event !== 'said')
    return (
      <li ref={ref} class="aside">
        {oneLine(content)}
      </li>
    );
  const isModels = sender !== 'user' && sender !== 'tool-executor';
  return (
    <li ref={ref} data-party={sender}>
      <Party name={sender} />
      {isModels ? <Markdown text={content} /> : <p dir="auto">{content}</p>}
    </li>
  );
}
