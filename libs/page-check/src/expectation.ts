import type { View } from './targets.ts';
import { fold, otherSpellings, showsText } from './text-match.ts';

/** What the steps did to the page. Text that they merely aimed at or typed proves nothing about it. */
export interface History {
  /** The controls' labels before the first action on this page; undefined until then. */
  labelsBefore: string[] | undefined;
  clicked: string[];
  typed: string[];
  dialogs: string[];
}

export type Sighting = 'shown' | 'only_as_label' | 'only_as_typed' | 'missing';

export function lookFor(wanted: string, view: View, history: History): Sighting {
  const matching = (texts: string[]) => texts.filter((text) => showsText(text, wanted));
  const values = matching(view.fieldValues);
  const labels = matching(view.labels);
  if (matching([view.content, ...history.dialogs]).length > 0) return 'shown';
  if (values.some((value) => !history.typed.includes(value))) return 'shown';

  const isWord = /\p{L}{2}|\p{Lo}/u.test(wanted);
  if (labels.length > 0) {
    const isNew = labels.length > matching(history.labelsBefore ?? labels).length;
    const wasClicked = history.clicked.some((target) =>
      [fold(target), ...otherSpellings(target)].includes(fold(wanted)),
    );
    // A word on a link or a card is content; a digit or a sign is a key's label unless the page just wrote it.
    const counts = isWord ? isNew || !wasClicked : isNew && !wasClicked;
    return counts ? 'shown' : 'only_as_label';
  }
  // A sentence may run through a link.
  if (isWord && showsText(view.everything, wanted)) return 'shown';
  return values.length > 0 ? 'only_as_typed' : 'missing';
}
