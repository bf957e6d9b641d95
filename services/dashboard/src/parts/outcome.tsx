import { useEffect } from 'preact/hooks';
import { useShared } from '../data/shared.ts';
import { outcome } from '../data/use-action.ts';

const SHOWN_MS = 5_000;

export function Outcome() {
  const latest = useShared(outcome);
  useEffect(() => {
    const timer = setTimeout(() => (outcome.value = null), SHOWN_MS);
    return () => clearTimeout(timer);
  }, [latest]);
  return (
    <div class="outcome" role="status">
      {latest?.words && <p>{latest.words}</p>}
    </div>
  );
}
