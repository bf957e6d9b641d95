// After its verdict, a job that was asked to deliver pushes a branch, and then ends.
import type { BuildChange } from '../job/change.ts';
import { endJob } from '../job/ending.ts';
import type { StepResults } from '../job/events.ts';

/** The waits between tries while the remote cannot be reached. After the last, the job pauses. */
const RETRY_SECONDS = [1, 3, 10, 30];
const LONGEST_WAIT_MS = 3_600_000;

export function startDelivering(change: BuildChange): void {
  change.state.stage = { kind: 'delivering' };
  change.announce(`Delivering to ${change.state.brief.repository?.url}.`, { event: 'delivering' });
}

export function deliveryRan(change: BuildChange, event: StepResults['deliver']): void {
  const { delivery } = change.state;
  const tries = delivery.wait?.tries ?? 0;
  delivery.wait = null;
  switch (event.type) {
    case 'pushed': {
      const { branch, commit, pullRequest } = (delivery.pushed = event.pushed);
      change.announce(`Pushed ${commit.slice(0, 7)} to ${branch}.`, { event: 'pushed' });
      if (change.state.brief.deliver?.type === 'branch' && pullRequest === null) endJob(change, 'succeeded');
      return;
    }
    case 'proposed':
      if (delivery.pushed) Object.assign(delivery.pushed, { url: event.url, pullRequest: event.number });
      change.announce(`The pull request is ${event.url}`, { event: 'proposed' });
      return endJob(change, 'succeeded');
    case 'base_moved':
      delivery.rebase = { ...event.rebase, resolved: null };
      change.state.stage = { kind: 'rebasing' };
      return change.announce(
        `The remote's files at ${event.rebase.upstream.slice(0, 7)} differ from those that the work began from, so it is rebased and checked again.`,
        {
          event: 'base_moved',
        },
      );
    case 'not_delivered': {
      const { message, isTemporary, retryAfterMs } = event;
      const seconds = isTemporary && RETRY_SECONDS[tries];
      if (!seconds) return refuseDelivery(change, message);
      const waitMs = Math.min(Math.max(seconds * 1000, retryAfterMs ?? 0), LONGEST_WAIT_MS);
      delivery.wait = { message, until: change.now + waitMs, tries: tries + 1 };
      return change.announce(message, { event: 'delivery_retry', waitMs });
    }
  }
}

export function refuseDelivery(change: BuildChange, cause: string): void {
  const message = `${cause}\nThe result is kept. Fix that and resume the job, or take the change with \`crewline apply\`.`;
  change.pause({ code: 'delivery_refused', message });
}
