import type { ComponentChildren } from 'preact';
import { decodeText, type Changes, type FileVersion } from '@crewline/contracts';
import { useEffect, useRef, useState } from 'preact/hooks';
import { client } from '../data/session.ts';
import { useLoaded } from '../data/use-loaded.ts';
import { Await, Empty } from '../parts/card.tsx';
import type { Line } from './code-lines.ts';
import { CodeView } from './code-view.tsx';
import { nameOf, spotOf, type Comments, type Spot } from './comments.ts';

export type FileChange = Changes['items'][number];

interface Props {
  jobId: string;
  change: FileChange;
  comments?: Comments | undefined;
}

/** A lock file is seldom read, and takes a moment to draw. */
const UNASKED_LINES = 10_000;
const MOST_BYTES = 5_000_000;

export const anchorOf = (path: string) => `file ${path}`;

export function Counts({ added, removed }: Pick<FileChange, 'added' | 'removed'>) {
  return (
    <small class="counts">
      {added > 0 && <span data-tone="good">+{added}</span>}{' '}
      {removed > 0 && <span data-tone="bad">−{removed}</span>}
    </small>
  );
}

/** It is loaded once it comes near the view. */
export function FileDiff(props: Props) {
  const { path, kind, added, removed } = props.change;
  const section = useRef<HTMLElement>(null);
  const [isWanted, setWanted] = useState(false);
  const isLarge = added + removed > UNASKED_LINES;
  useEffect(() => {
    const observer = new IntersectionObserver(
      (seen) => seen.some((one) => one.isIntersecting) && setWanted(true),
      {
        rootMargin: '1000px',
      },
    );
    if (section.current && !isLarge) observer.observe(section.current);
    return () => observer.disconnect();
  }, [isLarge]);
  return (
    <section ref={section} id={anchorOf(path)} class="file-diff" aria-label={path} tabIndex={-1}>
      <header>
        <h3 class="mono">{path}</h3>
        {kind !== 'changed' && <small>{kind}</small>}
        <Counts added={added} removed={removed} />
      </header>
      {isWanted ? (
        <Loaded {...props} />
      ) : isLarge ? (
        <button onClick={() => setWanted(true)}>Show this large change</button>
      ) : (
        <div class="unloaded" style={{ '--lines': added + removed }} />
      )}
    </section>
  );
}

async function textOf(jobId: string, version: FileVersion | undefined): Promise<string | null> {
  const bytes = version ? await (await client.blob(jobId, version.blob)).arrayBuffer() : new ArrayBuffer(0);
  return bytes.byteLength > MOST_BYTES ? null : decodeText(new Uint8Array(bytes));
}

function Loaded({ jobId, change: { path, versions, added, removed }, comments }: Props) {
  const [old, now] = [versions[0], versions.at(-1)];
  async function load() {
    const [{ diffLines }, oldText, newText] = await Promise.all([
      import('./code-lines.ts'),
      textOf(jobId, old),
      textOf(jobId, now),
    ]);
    return oldText === null || newText === null ? null : diffLines(path, oldText, newText);
  }
  const loaded = useLoaded(['diff', path, old?.blob, now?.blob], load, { isFixed: true });
  if (loaded.value === undefined && !loaded.failure)
    return <div class="unloaded" style={{ '--lines': added + removed }} />;
  return (
    <Await loaded={loaded}>
      {(lines) => {
        if (!lines) return <Empty>This file is not text, or is too large to show.</Empty>;
        if (lines.length === 0)
          return <Empty>{old && now ? 'Only its mode or its encoding changed.' : 'It is empty.'}</Empty>;
        return comments ? (
          <Commented path={path} lines={lines} comments={comments} />
        ) : (
          <CodeView lines={lines} />
        );
      }}
    </Await>
  );
}

function Commented({ path, lines, comments }: { path: string; lines: Line[]; comments: Comments }) {
  const [opened, setOpened] = useState<string>();
  const isAt = (line: Line, spot: Pick<Spot, 'line' | 'isRemoved'>) =>
    spot.isRemoved ? line.kind === 'removed' && line.before === spot.line : line.after === spot.line;

  function open({ kind, before, after, tokens }: Line): void {
    const code = tokens.map(({ text }) => text).join('');
    const name = nameOf({ path, line: after ?? before ?? 0, isRemoved: kind === 'removed', code });
    comments.set({ [name]: comments.values[name] ?? '' });
    setOpened(name);
  }
  const below = new Map<number, ComponentChildren[]>();
  for (const name of Object.keys(comments.values)) {
    const spot = spotOf(name);
    if (spot.path !== path) continue;
    const found = lines.findIndex((line) => isAt(line, spot));
    // A running job may have changed the line since.
    const index = Math.max(0, found);
    const box = <Comment key={name} name={name} comments={comments} isOpened={name === opened} />;
    below.set(index, [...(below.get(index) ?? []), box]);
  }
  return (
    <>
      <CodeView lines={lines} onPick={open} below={below} />
      <form
        class="row by-number"
        onSubmit={(event) => {
          event.preventDefault();
          const field = event.currentTarget.elements[0] as HTMLInputElement;
          const line = [false, true].flatMap(
            (isRemoved) => lines.find((one) => isAt(one, { line: field.valueAsNumber, isRemoved })) ?? [],
          )[0];
          field.setCustomValidity(line ? '' : 'No line with this number is shown.');
          if (field.reportValidity() && line) open(line);
        }}
      >
        <label class="row">
          <small>Click a line's number to comment, or type it</small>
          <input
            type="number"
            required
            onInput={({ currentTarget }) => currentTarget.setCustomValidity('')}
          />
        </label>
        <button>Comment</button>
      </form>
    </>
  );
}

function Comment({ name, comments, isOpened }: { name: string; comments: Comments; isOpened: boolean }) {
  const field = useRef<HTMLTextAreaElement>(null);
  useEffect(() => {
    if (isOpened) field.current?.focus();
  }, [isOpened]);
  return (
    <div class="comment">
      <textarea
        ref={field}
        {...comments.field(name)}
        aria-label={`Comment on line ${spotOf(name).line}`}
        rows={2}
        dir="auto"
      />
      <div class="row apart">
        <small>It goes with your follow-up.</small>
        <button onClick={() => comments.remove(name)}>Remove</button>
      </div>
    </div>
  );
}
