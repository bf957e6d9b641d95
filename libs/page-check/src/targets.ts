import type { ElementHandle, Locator, Page } from 'playwright-core';
import { readElements, type PageElement, type Reading, type Target } from './in-page.ts';
import { fold, otherSpellings, showsText } from './text-match.ts';

export type View = Omit<Reading, 'elements'>;

const READ = readElements.toString();
const FIELDS = 'input, textarea, select, [contenteditable]';

/** A bare word may also be an id, a name or a class. */
function selectorsFor(target: string): string[] {
  return /^[a-z][\w-]*$/i.test(target) ? [`#${target}`, `[name=${target}]`, `.${target}`, target] : [target];
}

/** Null if the text is no selector, or selects nothing. */
export async function locate(page: Page, selector: string): Promise<Locator | null> {
  for (const css of selectorsFor(selector)) {
    const locator = page.locator(`css=${css}`);
    if ((await locator.count().catch(() => 0)) > 0) return locator;
  }
  return null;
}

export async function viewOf(page: Page, selector: string): Promise<View | null> {
  const locator = await locate(page, selector);
  if (!locator) return null;
  const { content, everything, labels, fieldValues, targets } = await locator.evaluateAll(readElements);
  return { content, everything, labels, fieldValues, targets };
}

export interface Found {
  element: ElementHandle;
  /** The page as it was when the element was found. */
  view: View;
}

/** The page at one moment, in which several targets can be looked up. */
export interface Finder {
  /** Exact names first, and controls before mere text, so that `7` is the key and not the display. */
  forPointer(target: string): Promise<Found | null>;
  field(target: string, precision: 'exact' | 'partial'): Promise<Found | null>;
  onlyField(): Promise<Found | null>;
}

export async function finderFor(page: Page): Promise<Finder> {
  const reading = await page.evaluateHandle<Reading>(`(${READ})(document.body ? [document.body] : [])`);
  const view = await reading.evaluate(({ elements: _elements, ...rest }) => rest);

  async function at(index: number): Promise<Found | null> {
    if (index === -1) return null;
    const handle = await reading.evaluateHandle(
      ({ elements }, i): PageElement | undefined => elements[i],
      index,
    );
    const element = handle.asElement();
    return element && { element, view };
  }

  function named(kinds: Target['kind'][], fits: (name: string) => boolean): Promise<Found | null> {
    const indexes = kinds.map((kind) => {
      const isIt = (target: Target) => target.kind === kind && target.names.some(fits);
      // Text belongs to every element around it too, and the innermost comes last.
      return kind === 'text' ? view.targets.findLastIndex(isIt) : view.targets.findIndex(isIt);
    });
    return at(indexes.find((index) => index !== -1) ?? -1);
  }

  async function selected(target: string, among = '*'): Promise<Found | null> {
    for (const css of selectorsFor(target)) {
      const locator = page.locator(`css=${css}`).and(page.locator(among)).filter({ visible: true });
      const [element] = await locator.elementHandles().catch(() => []);
      if (element) return { element, view };
    }
    return null;
  }

  const equals = (target: string) => (name: string) =>
    fold(name).replace(/(?<=\p{L})[\s:*.]+$/u, '') === fold(target) || fold(name) === fold(target);
  const contains = (target: string) => (name: string) => /\p{L}{2}/u.test(target) && showsText(name, target);

  return {
    forPointer: async (target) =>
      (await named(['control', 'clickable', 'field'], equals(target))) ??
      (await named(['control', 'clickable'], (name) => otherSpellings(target).includes(fold(name)))) ??
      (await named(['text'], equals(target))) ??
      // `*` and `a` are keys far more often than they are selectors.
      (target.length > 1 ? await selected(target) : null) ??
      (await named(['control', 'clickable'], contains(target))),
    field: async (target, precision) =>
      precision === 'partial'
        ? named(['field'], contains(target))
        : ((await named(['field'], equals(target))) ?? (await selected(target, FIELDS))),
    onlyField() {
      const fields = view.targets.flatMap(({ kind }, index) => (kind === 'field' ? [index] : []));
      return at(fields.length === 1 ? (fields[0] ?? -1) : -1);
    },
  };
}
