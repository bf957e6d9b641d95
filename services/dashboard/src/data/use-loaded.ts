import { isTransient } from '@crewline/client';
import { errorMessage } from '@crewline/contracts';
import { keepPreviousData, QueryCache, QueryClient, useQuery } from '@tanstack/preact-query';
import { client, reportFailure } from './session.ts';
import { Shared } from './shared.ts';

export interface Loaded<Value> {
  value?: Value | undefined;
  /** An outage is not among these: the page shows it once, at its top. */
  failure?: string | undefined;
}

interface Options<Value> {
  /** The pause before it is loaded again. */
  everyMs?: number | ((value: Value | undefined) => number | false);
  /** It never changes. */
  isFixed?: boolean;
  /** The value of the key before stays until this one's has come. */
  keepsLast?: boolean;
  /** It is also loaded while the tab is out of view. */
  isUrgent?: boolean;
}

const RETRY_MS = 2_000;

export const queries = new QueryClient({
  queryCache: new QueryCache({ onError: reportFailure }),
  defaultOptions: {
    // The gateway may be on this machine, so it does not matter whether the browser is online.
    queries: { networkMode: 'always', retry: (_, error) => isTransient(error), retryDelay: RETRY_MS },
  },
});

export const outage = new Shared<string | undefined>(undefined);
queries.getQueryCache().subscribe(() => {
  const failing = queries
    .getQueryCache()
    .findAll({ type: 'active' })
    .find(({ state }) => isTransient(state.fetchFailureReason));
  const words = failing && errorMessage(failing.state.fetchFailureReason);
  if (words !== outage.value) queueMicrotask(() => (outage.value = words));
});

export function useLoaded<Value>(
  key: unknown[],
  load: () => Promise<Value>,
  { everyMs, isFixed, keepsLast, isUrgent }: Options<Value> = {},
): Loaded<Value> {
  const { data, error } = useQuery({
    queryKey: key,
    queryFn: load,
    staleTime: isFixed ? 'static' : 0,
    structuralSharing: !isFixed,
    refetchInterval: ({ state }) => (typeof everyMs === 'function' ? everyMs(state.data) : everyMs),
    refetchIntervalInBackground: isUrgent,
    placeholderData: keepsLast ? keepPreviousData : undefined,
  });
  return { value: data, failure: error ? errorMessage(error) : undefined };
}

export const useCatalog = () => useLoaded(['catalog'], () => client.catalog());

const WAITING_REFRESH_MS = 3_000;

/** The jobs that cannot go on without a person. */
export function useWaitingJobs() {
  const load = async () => {
    const pages = [client.jobs({ status: 'input_required' }), client.jobs({ status: 'paused' })];
    return (await Promise.all(pages)).flatMap(({ items }) => items);
  };
  return useLoaded(['waiting jobs'], load, { everyMs: WAITING_REFRESH_MS, isUrgent: true }).value ?? [];
}
