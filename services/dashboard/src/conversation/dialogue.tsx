import { oneLine, type Message } from '@crewline/contracts';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Log } from '../data/use-log.ts';
import { Party } from '../parts/badge.tsx';
import { Failure } from '../parts/card.tsx';
import { Markdown } from '../parts/markdown.tsx';

const SHOWN = 300;
const NEAR_END_PX = 120;

function isShown({ type, metadata }: Message): boolean {
  if (type === 'tool_result') return metadata.ok === false;
  return (
    type !== 'question' && metadata.event !== 'model_called' && metadata.event !== 'conversation_started'
  );
}

/** The page stays at its end while it grows, until the reader scrolls up. */
function useFollowing(content: unknown[]): void {
  const isFollowing = useRef(true);
  useLayoutEffect(() => {
    let lastTop = scrollY;
    function look(): void {
      if (document.documentElement.scrollHeight - innerHeight - scrollY < NEAR_END_PX)
        isFollowing.current = true;
      else if (scrollY < lastTop) isFollowing.current = false;
      lastTop = scrollY;
    }
    addEventListener('scroll', look);
    return () => removeEventListener('scroll', look);
  }, []);
  useLayoutEffect(() => {
    if (isFollowing.current) scrollTo(0, document.documentElement.scrollHeight);
  }, content);
}

/** A conversation's log as people read it: what was said, and one line for each thing that was done. */
export function Dialogue({ log: { messages, drafts, failure } }: { log: Log }) {
  const all = messages.filter(isShown);
  useFollowing([messages, drafts]);
  return (
    <>
      <ol class="dialogue" aria-label="Dialogue" aria-live="polite">
        {all.length > SHOWN && <li class="aside">Earlier messages are in the message log.</li>}
        {all.slice(-SHOWN).map((message) => (
          <Entry key={message.id} {...message} />
        ))}
        {drafts.map(({ call, agent, text }) => (
          <li key={call} data-party={agent} aria-hidden>
            <Party name={agent} />
            <p dir="auto">{text}</p>
          </li>
        ))}
      </ol>
      <Failure text={failure} />
    </>
  );
}

function Entry({ sender, type, content, metadata }: Message) {
  if (type !== 'input' && type !== 'result' && metadata.event !== 'said')
    return <li class="aside">{oneLine(content)}</li>;
  const isModels = sender !== 'user' && sender !== 'tool-executor';
  return (
    <li data-party={sender}>
      <Party name={sender} />
      {isModels ? <Markdown text={content} /> : <p dir="auto">{content}</p>}
    </li>
  );
}
