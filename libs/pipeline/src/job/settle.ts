import { closeTurn } from '../runs/turns.ts';
import { scheduleTasks } from '../tasks/tasks.ts';
import { scheduleTester } from '../tester/tester.ts';
import type { Change } from './change.ts';
import type { JobState } from './state.ts';
import { queueWebhook } from './webhooks.ts';

/** Runs after every event: starts the tasks that are ready, closes finished turns and queues webhooks. */
export function settle(change: Change, before: JobState): Change {
  if (!change.state.ending) {
    if (change.isBuild()) scheduleTasks(change);
    for (const run of Object.values(change.state.runs)) closeTurn(change, run);
    // A turn that ends its phase can start the next with a task.
    if (change.isBuild()) {
      scheduleTasks(change);
      scheduleTester(change);
    }
  }
  if (change.isBuild()) queueWebhook(change, before);
  return change;
}
