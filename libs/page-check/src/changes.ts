import { setTimeout } from 'node:timers/promises';
import type { Page } from 'playwright-core';
import { appearanceOf, differs, type Appearance } from './appearance.ts';
import { unquote, type Step } from './command-line.ts';
import { editedValue } from './in-page-appearance.ts';

const MOTION_MS = 400;

const selectorOf = ({ argument }: Step) => unquote(argument.replace(/^in\s+/, ''));

/** Remembers the parts of the page that a check's `changed` and `unchanged` steps name. */
export class Changes {
  readonly #page: Page;
  readonly #selectors: Set<string>;
  readonly #selfChanging = new Set<string>();
  readonly #before = new Map<string, Appearance | null>();
  #entered: string[] = [];

  constructor(page: Page, steps: Step[]) {
    this.#page = page;
    this.#selectors = new Set(steps.filter(({ verb }) => verb.endsWith('changed')).map(selectorOf));
  }

  get isWanted(): boolean {
    return this.#selectors.size > 0;
  }

  async remember(): Promise<void> {
    this.#entered = [];
    for (const selector of this.#selectors)
      this.#before.set(selector, await appearanceOf(this.#page, selector));
  }

  /** Finds the parts that change with no action. Only a page that moved while it settled is watched any longer. */
  async rememberAround(settle: () => Promise<void>): Promise<void> {
    // A page that sends the browser on at once has nothing to read yet.
    await this.remember().catch(() => {});
    const loaded = new Map(this.#before);
    await settle();
    await this.remember();
    const moved = [...loaded].filter(([selector, then]) => differs(then, this.#before.get(selector) ?? null));
    if (moved.length > 0) await setTimeout(MOTION_MS);
    for (const [selector] of moved) if (await this.#differs(selector)) this.#selfChanging.add(selector);
  }

  /** After a key that edits: what the focused field now holds is the step's doing. */
  async noteEntry(): Promise<void> {
    if (!this.isWanted) return;
    const [field] = await this.#page.locator('css=:focus').elementHandles();
    const value = await field?.evaluate(editedValue);
    if (typeof value === 'string') this.#entered.push(value);
  }

  noteValue(value: string): void {
    this.#entered.push(value);
  }

  holdsWithoutAction(step: Step): boolean {
    return step.verb === 'unchanged' || this.#selfChanging.has(selectorOf(step));
  }

  async assert(step: Step): Promise<void> {
    const selector = selectorOf(step);
    const hasChanged = await this.#differs(selector);
    if (!hasChanged && !this.#before.get(selector)) throw new Error(`no element matches ${selector}`);
    if (hasChanged === (step.verb === 'changed')) return;
    throw new Error(`${selector || 'the page'} ${hasChanged ? 'has changed' : 'shows the same as before'}`);
  }

  async #differs(selector: string): Promise<boolean> {
    const now = await appearanceOf(this.#page, selector);
    return differs(this.#before.get(selector) ?? null, now, this.#entered);
  }
}
