import { CrewlineClient, GatewayError } from '@crewline/client';
import { errorMessage } from '@crewline/contracts';
import { useLayoutEffect, useState } from 'preact/hooks';
import { link, readAddress } from '../router.ts';

const KEY_ITEM = 'crewline-access-key';
const LOCKED_OUT = 'crewline-locked-out';

/** A header cannot carry other characters. */
export const isWellFormed = (key: string) => /^[!-~]+$/.test(key);

/** Keeps the key of a link such as `/#key=KEY&job=ID`, and takes it out of the address. */
function takeKeyFromAddress(): boolean {
  const fields = new URLSearchParams(location.hash.slice(1).replaceAll('+', '%2B'));
  const [key, job] = [fields.get('key'), fields.get('job')];
  if (key === null) return false;
  if (isWellFormed(key)) sessionStorage.setItem(KEY_ITEM, key);
  history.replaceState(null, '', job ? link('jobs', job) : location.pathname);
  readAddress();
  return true;
}

takeKeyFromAddress();
// Such a link loads nothing in a tab that already shows the dashboard.
addEventListener('hashchange', () => takeKeyFromAddress() && location.reload());
const storedKey = sessionStorage.getItem(KEY_ITEM) ?? undefined;

export const clientFor = (accessKey?: string) => new CrewlineClient({ url: location.origin, accessKey });
export const client = clientFor(storedKey);

/** Loads the page afresh, so that nothing which one key saw is left for the next. */
export function changeKey(key: string | null): void {
  if (key === null) sessionStorage.clear();
  else sessionStorage.setItem(KEY_ITEM, key);
  location.reload();
}

export const isUnauthorized = (error: unknown) =>
  error instanceof GatewayError && error.problem.status === 401;

/** Returns the words to show for a failed request. A 401 also makes the page ask for a key. */
export function reportFailure(error: unknown): string {
  if (isUnauthorized(error)) dispatchEvent(new Event(LOCKED_OUT));
  return errorMessage(error);
}

export function useIsLockedOut(): boolean {
  const [isLockedOut, setLockedOut] = useState(false);
  useLayoutEffect(() => addEventListener(LOCKED_OUT, () => setLockedOut(true), { once: true }), []);
  return isLockedOut;
}
