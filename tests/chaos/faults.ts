import { Queue } from 'bullmq';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Dice } from './dice.ts';
import { QUEUES, type Fleet, type Member } from './fleet.ts';
import type { Move } from './wiretap.ts';
import { callsInFlight } from './workload.ts';

/** Between a step's work and its end, as the move at which the process dies. */
export const crashPoints = {
  'after the work, before the commit': { kind: 'commit', reachesRedis: false },
  'after the commit, before the enqueue': { kind: 'commit', reachesRedis: true },
  'after the first enqueue': { kind: 'enqueue', reachesRedis: true },
  'after the enqueue, before the acknowledgement': { kind: 'acknowledge', reachesRedis: false },
} as const;

type Point = { kind: Move['kind']; reachesRedis: boolean };

/** Resolves once it is over, with false if there was nothing to strike just then. */
type Fault = (fleet: Fleet, dice: Dice) => Promise<boolean>;

const LOCK_MS = 10_000;
/** Longer than the time between two checks for stalled steps. */
const STALL_CHECK_MS = 3_000;

const isBusy = ({ tap }: Member) => tap.held().length > 0;

function strike(
  isFit: (member: Member, fleet: Fleet) => boolean,
  harm: (member: Member, fleet: Fleet) => unknown,
): Fault {
  return async (fleet, dice) => {
    const candidates = fleet.well().filter((member) => isFit(member, fleet));
    if (candidates.length === 0) return false;
    const victim = dice.pick(candidates);
    victim.state = 'afflicted';
    await harm(victim, fleet);
    if (victim.state === 'afflicted') victim.state = 'well';
    return true;
  };
}

/** Springs in the first process that comes to the point within a moment. */
function ambush({ kind, reachesRedis }: Point, harm: (member: Member, fleet: Fleet) => unknown): Fault {
  return async (fleet) => {
    let isSprung = false;
    const watched = fleet.well().filter(({ tap }) => !tap.trap);
    for (const member of watched) {
      member.tap.trap = {
        reachesRedis,
        springsAt: (move) => !isSprung && member.state === 'well' && move.kind === kind,
        sprung: () => ((isSprung = true), harm(member, fleet)),
      };
    }
    await sleep(500);
    for (const { tap } of watched) tap.trap = undefined;
    return isSprung;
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
function outage(cause: (fleet: Fleet, dice: Dice) => Promise<void>): Fault {
  let isDown = false;
  return async (fleet, dice) => {
    if (isDown) return false;
    isDown = true;
    await cause(fleet, dice);
    isDown = false;
    return true;
  };
}

/** Each stops the whole fleet for several seconds. */
export const outages: Record<'oneMachine' | 'spread', Record<string, Fault>> = {
  oneMachine: {
    'SIGKILL of Redis': outage(async ({ stack: { redis } }, dice) => {
      await redis.process.stop('SIGKILL');
      await sleep(dice.below(2_000));
      await redis.launch();
    }),
  },
  spread: {
    "SIGKILL of Redis's primary": outage(({ group }) => group.killPrimary().then(() => group.rejoin())),
    'SIGKILL of the store': outage(async ({ stack: { bucket } }, dice) => {
      await bucket.kill();
      await sleep(dice.below(5_000));
      await bucket.launch();
    }),
  },
};

export const diskLoss: Record<string, Fault> = {
  'SIGKILL of an executor, whose disk is deleted': strike(isBusyExecutor, (member, fleet) => {
    member.losesDisk = true;
    return kill(member, fleet);
  }),
};

export const faults: Record<string, Fault> = {
  'SIGKILL of an agent': strike(isAsking, kill),
  'SIGKILL of an executor': strike(isBusyExecutor, kill),
  'SIGKILL of the gateway': strike(({ service }) => service === 'gateway', kill),
  'SIGSTOP of an agent': strike(isAsking, freeze),
  'SIGSTOP of an executor': strike(isBusyExecutor, freeze),
  SIGTERM: strike(isBusy, (member, fleet) => fleet.end(member, 'SIGTERM')),
  'cut connections': strike(isBusy, ({ tap }) => tap.cut()),
  'a commit whose answer is lost': ambush({ kind: 'commit', reachesRedis: true }, () => {}),
  'a flushed script cache': async ({ redis }) => (await redis.script('FLUSH'), true),
  'a running step delivered again': strike(isBusy, (member, fleet) => fleet.dropLocks(member)),
  'finished steps delivered again': strike(
    ({ tap }) => tap.deliveries.length > tap.held().length,
    async ({ service, tap }, { redis }) => {
      const queue = new Queue(service, { connection: redis, prefix: QUEUES }).on('error', () => {});
      for (const { stepId } of tap.deliveries.filter(({ to }) => to < Infinity).slice(-10)) {
        const options = { jobId: stepId, removeOnComplete: true, removeOnFail: true };
        await queue.add('again', { jobId: stepId.split('-', 1)[0] }, options);
      }
      await queue.close();
    },
  ),
  ...Object.fromEntries(
    Object.entries(crashPoints).map(([name, point]) => [`a crash ${name}`, ambush(point, kill)]),
  ),
};
