// Places live in the address's fragment, so the gateway serves one page and each place can be linked to.
import { useEffect } from 'preact/hooks';
import { Shared, useShared } from './data/shared.ts';

type Choices = Record<string, string | undefined>;

export function link(...parts: (string | number)[]): string {
  return `#/${parts.map(encodeURIComponent).join('/')}`;
}

export function go(...parts: string[]): void {
  location.hash = link(...parts);
}

const address = new Shared(location.hash);

export function readAddress(): void {
  address.value = location.hash;
}
addEventListener('hashchange', readAddress);

export function usePlace(): string[] {
  const parts = useShared(address)
    .replace(/^#|\?.*/g, '')
    .split('/')
    .filter(Boolean);
  try {
    return parts.map(decodeURIComponent);
  } catch {
    return parts;
  }
}

/** The filters and the page of the present place. */
export function useChoices() {
  const [place = '', query] = useShared(address).split('?');
  const chosen: Choices = Object.fromEntries(new URLSearchParams(query));
  function linkWith(changes: Choices): string {
    const given = Object.entries({ ...chosen, ...changes }).flatMap(([name, value]) =>
      value ? [[name, value]] : [],
    );
    return `${place || '#/'}${given.length > 0 ? `?${new URLSearchParams(given)}` : ''}`;
  }
  /** Back then leaves the place, and does not undo each letter of a search. */
  function choose(changes: Choices): void {
    history.replaceState(null, '', linkWith(changes));
    readAddress();
  }
  return { chosen, linkWith, choose };
}

export const title = new Shared('');

export function useTitle(words: string): void {
  useEffect(() => {
    title.value = words;
  }, [words]);
}
