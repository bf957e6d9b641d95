import { errorMessage } from '@crewline/contracts';
import { setTimeout } from 'node:timers/promises';
import type { Page } from 'playwright-core';
import { Changes } from './changes.ts';
import { DURATION, isAction, isExpectation, unquote, type Step } from './command-line.ts';
import { lookFor, type History, type Sighting } from './expectation.ts';
import { finderFor, viewOf, type Found } from './targets.ts';
import { fold } from './text-match.ts';

const POLL_MS = 50;
const HOVER_MS = 1000;
const MAX_WAIT_MS = 30_000;
const KEY_NAMES = new Map([
  ...['Enter', 'Tab', 'Escape', 'Space', 'Backspace', 'Delete', 'Home', 'End', 'Shift', 'Alt'].map(
    (key) => [key.toLowerCase(), key] as const,
  ),
  ...['Up', 'Down', 'Left', 'Right'].map((side) => [side.toLowerCase(), `Arrow${side}`] as const),
  ['return', 'Enter'],
  ['esc', 'Escape'],
  ['ctrl', 'Control'],
]);

/** Does a check's steps on one page. A step that fails throws an error that says why. */
export class StepRunner {
  readonly #page: Page;
  readonly #timeoutMs: number;
  readonly #history: History = { labelsBefore: undefined, clicked: [], typed: [], dialogs: [] };
  readonly #steps: Step[];
  readonly changes: Changes;
  #isAmidActions = false;
  /** Whether every expectation held before the first action; undefined until then. */
  #heldAtFirst: boolean | undefined;

  constructor(page: Page, steps: Step[], timeoutMs: number) {
    this.#steps = steps;
    this.changes = new Changes(page, steps);
    this.#page = page;
    this.#timeoutMs = timeoutMs;
    page.on('domcontentloaded', () => (this.#history.labelsBefore = undefined));
    page.on('dialog', (dialog) => {
      this.#history.dialogs.push(dialog.message());
      dialog.accept(dialog.defaultValue()).catch(() => {});
    });
  }

  /** Why the steps, once they have passed, are no evidence that the page works. */
  get weakness(): string | null {
    if (!this.#steps.some(isExpectation))
      return 'it expects nothing. Act on the page, then add an expect or changed step for the result';
    return this.#heldAtFirst
      ? 'all that it expects was so before its first action. Expect something that only the actions bring about'
      : null;
  }

  async run(step: Step): Promise<void> {
    await this.#perform(step);
    if (step.verb !== 'wait') this.#isAmidActions = isAction(step);
  }

  async #perform(step: Step): Promise<void> {
    const { verb, argument } = step;
    switch (verb) {
      case 'click':
      case 'dblclick':
      case 'hover':
        return this.#point(verb, unquote(argument));
      case 'type':
        return this.#type(argument);
      case 'press':
        return this.#press(unquote(argument));
      case 'expect':
        return this.#until(async () => {
          const { sighting, where } = await this.#look(argument);
          if (sighting !== 'shown') throw new Error(problem(sighting) + where);
        });
      case 'absent':
        return this.#until(async () => {
          const { sighting, where } = await this.#look(argument);
          if (sighting === 'shown') throw new Error(`the page still shows it${where}`);
        });
      case 'changed':
        return this.#until(() => this.changes.assert(step));
      case 'unchanged':
        return this.changes.assert(step);
      case 'wait':
        return this.#wait(argument);
      case 'reload':
        await this.#beforeAction([]);
        this.#history.typed = [];
        await this.#page.reload();
    }
  }

  /** The last try starts after the deadline, so a slow machine is not taken for a wrong page. */
  async #until<Value>(attempt: () => Promise<Value>): Promise<Value> {
    const deadline = performance.now() + this.#timeoutMs;
    while (performance.now() < deadline) {
      try {
        return await attempt();
      } catch {
        await setTimeout(POLL_MS);
      }
    }
    return attempt();
  }

  /** Runs once the action's target is there, so that a page that draws itself late is seen whole. */
  async #beforeAction(labels: string[]): Promise<void> {
    this.#heldAtFirst ??= await this.#allHoldNow();
    if (!this.#isAmidActions) await this.changes.remember();
    this.#history.labelsBefore ??= labels;
    this.#history.dialogs = [];
  }

  async #allHoldNow(): Promise<boolean> {
    const clicked: string[] = [];
    const first = this.#steps.findIndex(isAction);
    for (const step of this.#steps.slice(first)) {
      const { verb, argument } = step;
      if (verb === 'click' || verb === 'dblclick' || verb === 'hover') clicked.push(unquote(argument));
      if (verb.endsWith('changed') && !this.changes.holdsWithoutAction(step)) return false;
      if (verb !== 'expect' && verb !== 'absent') continue;
      const { sighting } = await this.#look(argument, { ...this.#history, clicked });
      if ((sighting === 'shown') !== (verb === 'expect')) return false;
    }
    return true;
  }

  async #point(verb: 'click' | 'dblclick' | 'hover', target: string): Promise<void> {
    const obstacle = await this.#until(async () => {
      const found = await (await finderFor(this.#page)).forPointer(target);
      if (!found) throw new Error('nothing visible has that text, label or selector');
      // What a script does when the pointer arrives is not the click's doing.
      if (verb !== 'hover' && this.changes.isWanted && !this.#isAmidActions)
        await found.element.hover({ timeout: HOVER_MS }).catch(() => {});
      await this.#beforeAction(found.view.labels);
      return found.element[verb]().catch((error: unknown) => {
        // The page redrew the element meanwhile. After any other error the click may have landed.
        if (errorMessage(error).includes('not attached')) throw error;
        return whyNot(error);
      });
    });
    if (obstacle) throw new Error(obstacle);
    this.#history.clicked.push(target);
  }

  async #type(argument: string): Promise<void> {
    const { element, view, text } = await this.#until(() => this.#findField(argument));
    await this.#beforeAction(view.labels);
    try {
      const options = await element.$$eval('option', (all: { label: string; value: string }[]) =>
        all.map(({ label, value }) => [label, value]),
      );
      if (options.length > 0) {
        const index = options.findIndex((names) => names.map(fold).includes(fold(text)));
        if (index === -1) throw new Error(`its options are ${options.map(([label]) => label).join(', ')}`);
        for (const value of await element.selectOption({ index })) this.changes.noteValue(value);
      } else {
        await element.fill(text);
        // Some pages listen for keys rather than for input. This one changes no field.
        await element.press('Shift');
        this.#history.typed.push(text);
        this.changes.noteValue(text);
      }
    } catch (error) {
      throw new Error(whyNot(error));
    }
  }

  /** Target and text may both hold spaces, so each way to part them is tried, the longest target first. */
  async #findField(argument: string): Promise<Found & { text: string }> {
    const parts = (separator: RegExp) =>
      [...argument.matchAll(separator)].map(({ 0: gap, index }) => ({
        left: unquote(argument.slice(0, index)),
        right: unquote(argument.slice(index + gap.length)),
      }));
    const readings = [
      ...parts(/\s+/g)
        .reverse()
        .map(({ left, right }) => ({ target: left, text: right })),
      ...parts(/\s+in(?:to)?\s+/g).map(({ left, right }) => ({ target: right, text: left })),
    ];
    const finder = await finderFor(this.#page);
    for (const precision of ['exact', 'partial'] as const) {
      for (const { target, text } of readings) {
        const found = await finder.field(target, precision);
        if (found) return { ...found, text };
      }
    }
    const isTextAlone = readings.length === 0 || unquote(argument) !== argument;
    const only = isTextAlone ? await finder.onlyField() : null;
    if (only) return { ...only, text: unquote(argument) };
    throw new Error('no visible field has that label, placeholder or selector');
  }

  async #press(key: string): Promise<void> {
    await this.#beforeAction((await viewOf(this.#page, 'html > body'))?.labels ?? []);
    const spelt = key.replace(/[a-z]{2,}/gi, (name) => KEY_NAMES.get(name.toLowerCase()) ?? name);
    try {
      await this.#page.keyboard.press(spelt);
      if (/^(.|Space|Backspace|Delete)$/u.test(spelt)) await this.changes.noteEntry();
    } catch (error) {
      // `press ×` and `press Save` can only mean a button.
      if (!errorMessage(error).includes('Unknown key')) throw error;
      await this.#point('click', key);
    }
  }

  async #wait(argument: string): Promise<void> {
    const [, amount, unit] = DURATION.exec(argument) ?? [];
    const isMilliseconds = unit ? unit === 'ms' : Number(amount) >= 50;
    await setTimeout(Math.min(Number(amount) * (isMilliseconds ? 1 : 1000), MAX_WAIT_MS));
  }

  /** In `Signed in today` the word "in" is text; it starts a selector only if that selects something. */
  async #look(argument: string, history = this.#history): Promise<{ sighting: Sighting; where: string }> {
    const body = await viewOf(this.#page, 'html > body');
    if (!body) throw new Error('the page has no body');
    const sighting = lookFor(unquote(argument), body, history);
    const [, text, selector] = /^(.+)\s+in\s+(.+)$/s.exec(argument) ?? [];
    if (sighting === 'shown' || !text || !selector || unquote(argument) !== argument)
      return { sighting, where: '' };

    const part = await viewOf(this.#page, unquote(selector));
    if (!part) return { sighting, where: `, and no element matches ${selector}` };
    const shown = [part.everything, ...part.fieldValues].join(' ').replace(/\s+/g, ' ').trim();
    return {
      sighting: lookFor(unquote(text), part, { ...history, typed: [], dialogs: [] }),
      where: `; ${selector} shows ${JSON.stringify(shown.slice(0, 200))}`,
    };
  }
}

function problem(sighting: Exclude<Sighting, 'shown'>): string {
  switch (sighting) {
    case 'missing':
      return 'the page does not show that text';
    case 'only_as_label':
      return 'that text is only the label of a button or link (to mean that, add "in SELECTOR")';
    case 'only_as_typed':
      return 'that text is only in the field where it was typed';
  }
}

/** Playwright's message is a long log, in which one line names the obstacle. */
function whyNot(error: unknown): string {
  const message = errorMessage(error);
  const obstacle = /element is not \w+|<.*intercepts pointer events|element is outside of the viewport/.exec(
    message,
  );
  return obstacle?.[0] ?? message.replace(/^elementHandle\.\w+: (Error: )?|\n.*/gs, '');
}
