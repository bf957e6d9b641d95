import { GatewayError, type CrewlineClient } from '@crewline/client';
import { useRef, useState } from 'preact/hooks';
import { keptTexts } from './draft.ts';
import { client, reportFailure } from './session.ts';
import { Shared } from './shared.ts';
import { queries } from './use-loaded.ts';

/** It gets a client whose requests act once, however often they are sent. It returns its outcome in words. */
export type Work = (once: CrewlineClient) => Promise<string>;

/** What the latest action came to. */
export const outcome = new Shared<{ words: string } | null>(null);

const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join('-');

/** The key is kept until the work has succeeded, since a failure may only be a lost answer. */
async function actOnce(work: Work, scope: string): Promise<string> {
  const kept = keptTexts(`request ${scope}`);
  const attempt = (key: string) => work(client.once((kept.value = { key }).key));
  const words = await attempt(kept.value.key ?? newKey()).catch((error: unknown) => {
    const isAnotherRequest = error instanceof GatewayError && error.problem.code === 'idempotency_key_reused';
    if (isAnotherRequest) return attempt(newKey());
    throw error;
  });
  kept.value = {};
  return words;
}

/** What a button or a form sets off: one request at a time, and its outcome. With a `name`, that holds across a reload. */
export function useAction(name?: string) {
  const [state, setState] = useState<{ isBusy: boolean; failure?: string }>({ isBusy: false });
  const [scope] = useState(newKey);
  const isRunning = useRef(false);
  async function run(work: Work): Promise<void> {
    isRunning.current = true;
    setState({ isBusy: true });
    try {
      outcome.value = { words: await actOnce(work, name ?? scope) };
      setState({ isBusy: false });
    } catch (error) {
      setState({ isBusy: false, failure: reportFailure(error) });
    }
    isRunning.current = false;
    await queries.invalidateQueries();
  }
  return { ...state, start: (work: Work) => void (isRunning.current || run(work)) };
}
