import { oneLine, type Message } from '@crewline/contracts';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Party } from '../parts/badge.tsx';
import { clockTime } from '../parts/wording.ts';
import { JobName } from './job-name.tsx';

interface Props {
  messages: Message[];
  selected: Message | undefined;
  onSelect: (message: Message | undefined) => void;
  namesJobs: boolean;
  /** Told when it has been scrolled to its first row. */
  onTop: () => void;
}

const SPARE_ROWS = 10;
const PAGE_ROWS = 10;
const rowId = ({ id }: Message) => `message-${id}`;
const hasFailed = ({ metadata }: Message) => metadata.ok === false || metadata.status === 'failed';

/** A list of any length that draws only the rows in view, and follows the newest until it is scrolled up. */
export function MessageRows({ messages, selected, onSelect, namesJobs, onTop }: Props) {
  const list = useRef<HTMLDivElement>(null);
  const isFollowing = useRef(true);
  const lastTop = useRef(0);
  const [view, setView] = useState({ first: 0, rows: 0 });
  const rowHeight = (element: HTMLElement) => parseFloat(getComputedStyle(element).getPropertyValue('--row'));

  function look() {
    const element = list.current;
    if (!element) return;
    if (isFollowing.current) element.scrollTop = element.scrollHeight;
    lastTop.current = element.scrollTop;
    const first = Math.max(0, Math.floor(element.scrollTop / rowHeight(element)) - SPARE_ROWS);
    const rows = Math.ceil(element.clientHeight / rowHeight(element)) + 2 * SPARE_ROWS;
    setView((old) => (old.first === first && old.rows === rows ? old : { first, rows }));
  }
  const firstBefore = useRef(messages[0]);
  useLayoutEffect(() => {
    // Earlier rows have come, and those in view stay where they are.
    const added = firstBefore.current ? messages.indexOf(firstBefore.current) : 0;
    if (list.current && added > 0) list.current.scrollTop += added * rowHeight(list.current);
    firstBefore.current = messages[0];
    look();
  }, [messages]);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(look);
    if (list.current) observer.observe(list.current);
    return () => observer.disconnect();
  }, []);

  function move(event: KeyboardEvent, element: HTMLElement) {
    if (event.key === 'Escape') return onSelect(undefined);
    const last = messages.length - 1;
    const at = selected ? messages.indexOf(selected) : -1;
    const from = at < 0 ? messages.length : at;
    const targets: Record<string, number> = {
      ArrowUp: from - 1,
      ArrowDown: from + 1,
      PageUp: from - PAGE_ROWS,
      PageDown: from + PAGE_ROWS,
      Home: 0,
      End: last,
    };
    const target = targets[event.key];
    if (target === undefined) return;
    event.preventDefault();
    const index = Math.max(0, Math.min(last, target));
    const top = index * rowHeight(element);
    isFollowing.current = index === last;
    element.scrollTop = Math.min(
      top,
      Math.max(element.scrollTop, top + rowHeight(element) - element.clientHeight),
    );
    onSelect(messages[index]);
  }

  const drawn = messages.slice(view.first, view.first + view.rows);
  return (
    <div
      ref={list}
      class={namesJobs ? 'messages of-fleet' : 'messages'}
      role="listbox"
      aria-label="Messages"
      aria-activedescendant={selected && drawn.includes(selected) ? rowId(selected) : undefined}
      tabIndex={0}
      onKeyDown={(event) => move(event, event.currentTarget)}
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
        // Rows may have come since the scroll that is reported here, so only a move upwards lets go.
        if (scrollHeight - scrollTop - clientHeight < 4) isFollowing.current = true;
        else if (scrollTop < lastTop.current) isFollowing.current = false;
        if (scrollTop === 0) onTop();
        look();
      }}
    >
      <div style={{ '--rows': messages.length, '--first': Math.min(view.first, messages.length) }}>
        {drawn.map((message, offset) => (
          <div
            key={message.id}
            id={rowId(message)}
            role="option"
            aria-selected={message === selected}
            aria-posinset={view.first + offset + 1}
            aria-setsize={messages.length}
            data-type={message.type}
            data-tone={hasFailed(message) ? 'bad' : undefined}
            onClick={() => onSelect(message === selected ? undefined : message)}
          >
            <time>{clockTime(message.timestamp)}</time>
            {namesJobs && <JobName id={message.jobId} />}
            <Parties message={message} />
            <span class="gist">{oneLine(message.content)}</span>
          </div>
        ))}
      </div>
    </div>
  );
}

export function Parties({ message: { sender, receiver, metadata } }: { message: Message }) {
  return (
    <span class="parties">
      <Party name={sender} task={metadata.task} /> → <Party name={receiver} task={metadata.task} />
    </span>
  );
}
