import type { ComponentChildren } from 'preact';
import { useMemo } from 'preact/hooks';
import { escapeBidiControls } from '../parts/wording.ts';
import type { Line } from './code-lines.ts';

interface Props {
  lines: Line[];
  /** Told of a click on a line's number. */
  onPick?: ((line: Line) => void) | undefined;
  /** What stands below some lines, by their index. */
  below?: Map<number, ComponentChildren>;
}

/** The browser lays out only the blocks that are in view. */
const BLOCK_LINES = 100;
const MARKS = { added: '+', removed: '−', same: '', gap: '' };

export function CodeView({ lines, onPick, below }: Props) {
  const rows = useMemo(() => lines.map(row), [lines]);
  const blocks = [];
  for (let start = 0; start < rows.length; start += BLOCK_LINES) {
    const block = rows.slice(start, start + BLOCK_LINES);
    blocks.push(
      <div key={start} style={{ '--lines': block.length }}>
        {block.flatMap((drawn, offset) => [drawn, below?.get(start + offset)])}
      </div>,
    );
  }
  function pick({ target }: MouseEvent): void {
    const line = target instanceof HTMLElement && lines[Number(target.dataset.index)];
    if (line && line.kind !== 'gap') onPick?.(line);
  }
  return (
    <div class={onPick ? 'code pickable' : 'code'} onClick={pick}>
      {blocks}
    </div>
  );
}

function row({ kind, before, after, tokens }: Line, index: number) {
  return (
    <div key={index} class={kind}>
      <span data-index={index} data-number={after ?? before} />
      <i>{MARKS[kind]}</i>
      <code>
        {tokens.map(({ text, style }) =>
          style ? <span class={style}>{escapeBidiControls(text)}</span> : escapeBidiControls(text),
        )}
      </code>
    </div>
  );
}
