// One job for each point of the loop, in which every process dies every time that it first comes there.
import { expect, test } from 'vitest';
import { audit } from './audit.ts';
import { crashPoints } from './faults.ts';
import { Fleet, ONE_OF_EACH } from './fleet.ts';
import { runJob } from './workload.ts';

const spec = { idea: 'Order 1.', tasks: 1, needsApproval: true, hasFiles: true, pauseMs: 0 };
/** The steps of that job; it has more commits than steps. */
const LEAST_CRASHES = 13;

test.for(Object.entries(crashPoints))(
  'a job outlasts a crash at each step, %s',
  async ([name, point], context) => {
    const met = new Set<string>();
    const fleet = await Fleet.start(ONE_OF_EACH, {
      skipsLockTime: true,
      trapFor: (member) => ({
        reachesRedis: point.reachesRedis,
        triggersAt: ({ kind, subject }) => kind === point.kind && !met.has(subject) && !!met.add(subject),
        onTrigger: () => void fleet.end(member, 'SIGKILL'),
      }),
    });
    context.onTestFinished(() => fleet.stop());

    const figures = await audit(fleet, [spec], [await runJob(fleet.stack, spec)]);
    console.log(name, { crashes: met.size, ...figures });
    expect(met.size).toBeGreaterThanOrEqual(LEAST_CRASHES);
    // Only a reply that was never committed is asked for again.
    expect(figures.modelCalls).toBe(
      figures.committedCalls * (point.kind === 'commit' && !point.reachesRedis ? 2 : 1),
    );
  },
);
