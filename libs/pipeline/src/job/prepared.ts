import { startBaseline } from '../baseline/baseline.ts';
import { startBuild } from '../retry/resume.ts';
import type { BuildChange } from './change.ts';
import type { Prepared } from './events.ts';
import { recordLeftOut } from './left-out.ts';
import { parentOf, retriedIn } from './lookups.ts';

/** Records the job's starting code, and starts the baseline and the first phase. */
export function prepared(change: BuildChange, event: Prepared): void {
  const { state } = change;
  const { base, overview, setup } = event;
  const parent = parentOf(state);
  const retried = retriedIn(state.brief);
  const { origin, head } = retried ?? { origin: parent ? parent.inheritance.origin : base, head: base };
  state.project = { origin, base, head, overview, setup };
  if (!parent && !retried) Object.assign(state.delivery, { fork: base, upstream: event.upstream ?? null });
  for (const warning of event.warnings) change.announce(warning, { event: 'warning' });
  recordLeftOut(change, null, event.leftOut);
  if (event.commands) startBaseline(change, event.commands);
  startBuild(change);
}
