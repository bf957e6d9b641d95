// What is typed is kept until it has been sent: through other views, a reload, and the end of its job.
import { Shared, useShared } from './shared.ts';

type Texts = Record<string, string>;

const drafts = new Map<string, Shared<Texts>>();

export function keptTexts(name: string): Shared<Texts> {
  const known = drafts.get(name);
  if (known) return known;
  const item = `crewline-draft ${name}`;
  const draft = new Shared(JSON.parse(sessionStorage.getItem(item) ?? '{}') as Texts);
  draft.listen(() => {
    try {
      if (Object.keys(draft.value).length === 0) sessionStorage.removeItem(item);
      else sessionStorage.setItem(item, JSON.stringify(draft.value));
    } catch {
      // The storage is full. The draft then lasts until the page is reloaded.
    }
  });
  drafts.set(name, draft);
  return draft;
}

export type Draft<Values extends Texts = Texts> = ReturnType<typeof useDraft<Values>>;

/** `defaults` stand for the fields that have not been touched. */
export function useDraft<Values extends Texts>(name: string, defaults: Values) {
  const kept = keptTexts(name);
  const typed = useShared(kept);
  const values: Values = { ...defaults, ...typed };
  const set = (changes: Partial<Values>) => (kept.value = { ...kept.value, ...changes });
  const drop = (isDropped: (field: string, text: string) => boolean) =>
    (kept.value = Object.fromEntries(Object.entries(kept.value).filter((entry) => !isDropped(...entry))));
  return {
    name,
    values,
    set,
    remove: (field: string) => drop((other) => other === field),
    /** Empties the fields as they are now, but not one in which typing goes on meanwhile. */
    clear: () => drop((field, text) => typed[field] === text),
    field: (field: keyof Values & string) => ({
      value: values[field],
      onInput: ({ currentTarget }: { currentTarget: { value: string } }) =>
        set({ [field]: currentTarget.value } as Partial<Values>),
    }),
  };
}
