import type { Page } from '@crewline/contracts';
import type { ComponentChildren } from 'preact';
import { useLoaded } from '../data/use-loaded.ts';
import { useChoices } from '../router.ts';
import { Await, Empty } from './card.tsx';

const PAGE_SIZE = 20;
const REFRESH_MS = 2_000;

interface Props<Item> {
  /** All that `load` depends on. */
  subject: unknown[];
  load: (query: { cursor?: string; limit: number }) => Promise<Page<Item>>;
  empty: string;
  children: (items: Item[]) => ComponentChildren;
}

/** A list that keeps itself fresh, newest first. Its page lives in the address. */
export function PagedList<Item>({ subject, load, empty, children: rows }: Props<Item>) {
  const { chosen, linkWith } = useChoices();
  const { cursor } = chosen;
  const page = useLoaded([...subject, cursor], () => load({ cursor, limit: PAGE_SIZE }), {
    everyMs: REFRESH_MS,
    keepsLast: true,
  });
  return (
    <Await loaded={page}>
      {({ items, next }) => (
        <>
          {items.length === 0 && <Empty>{next ? 'Nothing here so far. There are older ones.' : empty}</Empty>}
          <ul class="jobs">{rows(items)}</ul>
          {(cursor ?? next) && (
            <div class="row apart">
              <span>{cursor && <a href={linkWith({ cursor: undefined })}>Newest</a>}</span>
              {next && <a href={linkWith({ cursor: next })}>Older</a>}
            </div>
          )}
        </>
      )}
    </Await>
  );
}
