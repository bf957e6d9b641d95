import { isFinal, type Conversation, type Job } from '@crewline/contracts';
import { useEffect } from 'preact/hooks';
import { queries, useLoaded } from './use-loaded.ts';
import { useLog } from './use-log.ts';

const BEHIND_MS = 250;
/** No message says that a worker has gone, so a quiet job is loaded again too. */
const QUIET_MS = 3_000;

const hasEnded = ({ status }: Job | Conversation) => status !== 'idle' && isFinal(status);

/** A job or a conversation with its live log, loaded again whenever the log is ahead of it. */
export function useFollowed<View extends Job | Conversation>(id: string, load: () => Promise<View>) {
  const loaded = useLoaded([id], load, { everyMs: (view) => !!view && !hasEnded(view) && QUIET_MS });
  const view = loaded.value;
  const log = useLog({ id, hasDrafts: !!view && !hasEnded(view) });
  const isBehind = !!view && (log.messages.at(-1)?.seq ?? 0) > view.messageCount;
  useEffect(() => {
    if (!isBehind) return undefined;
    const catchUp = () => queries.refetchQueries({ queryKey: [id], exact: true }, { cancelRefetch: false });
    void catchUp();
    const timer = setInterval(() => void catchUp(), BEHIND_MS);
    return () => clearInterval(timer);
  }, [isBehind]);
  return { loaded, log };
}
