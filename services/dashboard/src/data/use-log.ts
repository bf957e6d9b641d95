import { useEffect, useMemo } from 'preact/hooks';
import { LiveLog, type LogView } from './live-log.ts';
import { useShared } from './shared.ts';
import { logMode } from './log-mode.ts';

export type Log = LogView & { loadEarlier: () => Promise<void> };

interface Source {
  /** Null for the fleet's log, which `job` narrows. */
  id: string | null;
  job?: string | undefined;
  hasDrafts?: boolean;
}

export function useLog({ id, job, hasDrafts = false }: Source): Log {
  const log = useMemo(() => new LiveLog(id, job), [id, job]);
  const mode = useShared(logMode);
  useUntilChange((signal) => mode !== 'rests' && log.follow(mode, signal), [log, mode]);
  useUntilChange(
    (signal) => mode === 'streams' && hasDrafts && log.followDrafts(signal),
    [log, mode, hasDrafts],
  );
  return { ...useShared(log.view), loadEarlier: () => log.loadEarlier() };
}

function useUntilChange(work: (signal: AbortSignal) => unknown, inputs: unknown[]): void {
  useEffect(() => {
    const running = new AbortController();
    work(running.signal);
    return () => running.abort();
  }, inputs);
}
