// What a part of the page shows at one moment, for the steps `changed` and `unchanged`.
import { createHash } from 'node:crypto';
import type { Page } from 'playwright-core';
import { readAppearance } from './in-page-appearance.ts';
import { locate } from './targets.ts';

export interface Appearance {
  /** Of all but the fields' values. */
  digest: string;
  fieldValues: string[];
}

/** Null if the selector selects nothing. The whole page includes `html`, where a theme is often set. */
export async function appearanceOf(page: Page, selector: string): Promise<Appearance | null> {
  const locator = await locate(page, selector || 'html');
  if (!locator) return null;
  const { parts, fieldValues, unreadable } = await locator.evaluateAll(readAppearance);
  const hash = createHash('sha256').update(JSON.stringify(parts));
  for (const clip of unreadable) hash.update(await page.screenshot({ clip, fullPage: true }).catch(() => ''));
  return { digest: hash.digest('hex'), fieldValues };
}

/** `entered` holds the values that the steps themselves put into fields. */
export function differs(before: Appearance | null, now: Appearance | null, entered: string[] = []): boolean {
  if (!before || !now) return before !== now;
  return (
    before.digest !== now.digest ||
    now.fieldValues.some((value, index) => value !== before.fieldValues[index] && !entered.includes(value))
  );
}
