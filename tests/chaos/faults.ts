import { Queue } from 'bullmq';
import { setTimeout as sleep } from 'node:timers/promises';
import { QUEUES, type Fleet, type Member } from './fleet.ts';
import type { Move } from './redis-proxy.ts';
import type { SeededRandom } from './seeded-random.ts';
import { callsInFlight } from './workload.ts';

/** Between a step's work and its end, as the move at which the process dies. */
export const crashPoints = {
  'after the work, before the commit': { kind: 'commit', reachesRedis: false },
  'after the commit, before the enqueue': { kind: 'commit', reachesRedis: true },
  'after the first enqueue': { kind: 'enqueue', reachesRedis: true },
  'after the enqueue, before the acknowledgement': { kind: 'acknowledge', reachesRedis: false },
} as const;

type Point = { kind: Move['kind']; reachesRedis: boolean };

/** Resolves once it is over, with false if there was no target just then. */
type Fault = (fleet: Fleet, random: SeededRandom) => Promise<boolean>;

const LOCK_MS = 10_000;
/** Longer than the time between two checks for stalled steps. */
const STALL_CHECK_MS = 3_000;

const isBusy = ({ proxy }: Member) => proxy.held().length > 0;

function onOneProcess(
  isTarget: (member: Member, fleet: Fleet) => boolean,
  apply: (member: Member, fleet: Fleet) => unknown,
): Fault {
  return async (fleet, random) => {
    const candidates = fleet.healthy().filter((member) => isTarget(member, fleet));
    if (candidates.length === 0) return false;
    const victim = random.pick(candidates);
    victim.state = 'faulted';
    await apply(victim, fleet);
    if (victim.state === 'faulted') victim.state = 'healthy';
    return true;
  };
}

/** Triggers in the first process that comes to the point within a moment. */
function atCrashPoint(
  { kind, reachesRedis }: Point,
  apply: (member: Member, fleet: Fleet) => unknown,
): Fault {
  return async (fleet) => {
    let isTriggered = false;
    const watched = fleet.healthy().filter(({ proxy }) => !proxy.trap);
    for (const member of watched) {
      member.proxy.trap = {
        reachesRedis,
        triggersAt: (move) => !isTriggered && member.state === 'healthy' && move.kind === kind,
        onTrigger: () => ((isTriggered = true), apply(member, fleet)),
      };
    }
    await sleep(500);
    for (const { proxy } of watched) proxy.trap = undefined;
    return isTriggered;
  };
}

const kill = (member: Member, fleet: Fleet) => fleet.end(member, 'SIGKILL');
const isBusyExecutor = (member: Member) => member.service === 'tool-executor' && isBusy(member);
const isAsking = (member: Member, fleet: Fleet) =>
  [...callsInFlight].some((call) => fleet.callerOf(call) === member);

async function freeze(member: Member, fleet: Fleet): Promise<void> {
  const { skipsLockTime } = fleet.options;
  member.process.child.kill('SIGSTOP');
  if (skipsLockTime) await fleet.dropLocks(member);
  await sleep(STALL_CHECK_MS + (skipsLockTime ? 0 : LOCK_MS));
  member.process.child.kill('SIGCONT');
}

/** A server's outage does not begin while its last one lasts. */
function outage(cause: (fleet: Fleet, random: SeededRandom) => Promise<void>): Fault {
  let isDown = false;
  return async (fleet, random) => {
    if (isDown) return false;
    isDown = true;
    await cause(fleet, random);
    isDown = false;
    return true;
  };
}

/** Each stops the whole fleet for several seconds. */
export const outages: Record<'oneMachine' | 'spread', Record<string, Fault>> = {
  oneMachine: {
    'SIGKILL of Redis': outage(async ({ stack: { redis } }, random) => {
      await redis.process.stop('SIGKILL');
      await sleep(random.below(2_000));
      await redis.launch();
    }),
  },
  spread: {
    "SIGKILL of Redis's primary": outage(({ group }) => group.killPrimary().then(() => group.rejoin())),
    'SIGKILL of the store': outage(async ({ stack: { bucket } }, random) => {
      await bucket.kill();
      await sleep(random.below(5_000));
      await bucket.launch();
    }),
  },
};

export const diskLoss: Record<string, Fault> = {
  'SIGKILL of an executor, whose disk is deleted': onOneProcess(isBusyExecutor, (member, fleet) => {
    member.losesDisk = true;
    return kill(member, fleet);
  }),
};

export const faults: Record<string, Fault> = {
  'SIGKILL of an agent': onOneProcess(isAsking, kill),
  'SIGKILL of an executor': onOneProcess(isBusyExecutor, kill),
  'SIGKILL of the gateway': onOneProcess(({ service }) => service === 'gateway', kill),
  'SIGSTOP of an agent': onOneProcess(isAsking, freeze),
  'SIGSTOP of an executor': onOneProcess(isBusyExecutor, freeze),
  SIGTERM: onOneProcess(isBusy, (member, fleet) => fleet.end(member, 'SIGTERM')),
  'cut connections': onOneProcess(isBusy, ({ proxy }) => proxy.cut()),
  'a commit whose answer is lost': atCrashPoint({ kind: 'commit', reachesRedis: true }, () => {}),
  'a flushed script cache': async ({ redis }) => (await redis.script('FLUSH'), true),
  'a running step delivered again': onOneProcess(isBusy, (member, fleet) => fleet.dropLocks(member)),
  'finished steps delivered again': onOneProcess(
    ({ proxy }) => proxy.deliveries.length > proxy.held().length,
    async ({ service, proxy }, { redis }) => {
      const queue = new Queue(service, { connection: redis, prefix: QUEUES }).on('error', () => {});
      for (const { stepId } of proxy.deliveries.filter(({ to }) => to < Infinity).slice(-10)) {
        const options = { jobId: stepId, removeOnComplete: true, removeOnFail: true };
        await queue.add('again', { jobId: stepId.split('-', 1)[0] }, options);
      }
      await queue.close();
    },
  ),
  ...Object.fromEntries(
    Object.entries(crashPoints).map(([name, point]) => [`a crash ${name}`, atCrashPoint(point, kill)]),
  ),
};
