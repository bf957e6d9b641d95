// Many jobs through many faults. CHAOS_SEED, CHAOS_JOBS and CHAOS_FAULTS choose the run. With
// CHAOS_HURRY, the steps of a killed or frozen process are freed without the wait for its locks. With
// CHAOS_STORE=bucket, services share only a bucket and a Redis that Sentinel watches.
import type { Job } from '@crewline/contracts';
import { startGitea, until } from '@crewline/testing';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { audit, resumeSeconds } from './audit.ts';
import { auditConversations, CONVERSATION_AGENTS, runConversation } from './conversations.ts';
import { diskLoss, faults as usualFaults, outages } from './faults.ts';
import { Fleet, ONE_OF_EACH } from './fleet.ts';
import { SeededRandom } from './seeded-random.ts';
import { runJob, type JobSpec } from './workload.ts';

function count(name: string, usual: number): number {
  const value = Number(process.env[name] ?? usual);
  if (!Number.isInteger(value) || value < 1) throw new Error(`${name} must be a whole number above 0.`);
  return value;
}

const seed = process.env.CHAOS_SEED ?? '1';
const [jobCount, faultCount] = [count('CHAOS_JOBS', 200), count('CHAOS_FAULTS', 100)];
const JOBS_AT_ONCE = 24;
/** With no limit, waiting faults pile up and hit every process as soon as it starts. */
const FAULTS_AT_ONCE = 8;
const isSpread = process.env.CHAOS_STORE === 'bucket';
const rareFaults = isSpread ? outages.spread : {};
const faults = { ...usualFaults, ...(isSpread ? diskLoss : outages.oneMachine) };

function specFor(number: number): JobSpec {
  const random = new SeededRandom(`${seed} job ${number}`);
  return {
    idea: `Order ${number}.`,
    tasks: random.pick([1, 1, 2]),
    attempts: number % 5 === 2 ? 2 : 1,
    needsApproval: random.below(3) === 0,
    hasFiles: random.below(4) === 0,
    pauseMs: random.pick([20, 100, 400]),
  };
}

/** Each kind of fault comes once before any comes again. A failover or a store's outage comes in every third round. */
function schedule(): string[] {
  const random = new SeededRandom(`${seed} faults`);
  const names: string[] = [];
  for (let round = 0; names.length < faultCount; round++)
    names.push(...random.shuffle(Object.keys({ ...faults, ...(round % 3 === 0 && rareFaults) })));
  return names.slice(0, faultCount);
}

test(
  `${jobCount} jobs outlast ${faultCount} faults (seed ${seed})`,
  { timeout: 3_600_000 },
  async (context) => {
    const gitea = await startGitea();
    context.onTestFinished(() => gitea.stop());
    const user = await gitea.createUser('owner');
    const gitHosts = { ours: { url: gitea.url, forge: 'gitea', tokenEnv: 'FORGE_TOKEN' } };
    const fleet = await Fleet.start([...ONE_OF_EACH, 'coder', 'assistant', 'tool-executor'], {
      isSpread,
      skipsLockTime: !!process.env.CHAOS_HURRY,
      stack: {
        env: { FORGE_TOKEN: user.token },
        config: JSON.stringify({ gitHosts, agents: CONVERSATION_AGENTS }),
      },
    });
    context.onTestFinished(() => fleet.stop());
    const startedAt = Date.now();
    const specs: JobSpec[] = [];
    const jobs: Promise<Job>[] = [];
    const injected: Promise<void>[] = [];
    const conversations: Promise<string>[] = [];
    let [open, activeFaults] = [0, 0];
    function post(): void {
      specs.push(specFor(specs.length + 1));
      jobs.push(runNumbered(specs.at(-1), specs.length).finally(() => open--));
      if (specs.length % 5 === 3) conversations.push(runConversation(fleet.stack, `Talk ${specs.length}.`));
      open++;
    }

    async function runNumbered(spec: JobSpec, number: number): Promise<Job> {
      if (number % 3 === 1)
        spec.repository = await gitea.createRepository(user, `order-${number}`, { 'given.txt': spec.idea });
      return runJob(fleet.stack, spec);
    }

    /** A fault that finds no target waits for one, and gets another job if few are open. */
    async function inject(name: string, random: SeededRandom): Promise<void> {
      while (!(await (faults[name] ?? rareFaults[name])(fleet, random)))
        await (open < 3 ? post() : sleep(50));
    }

    for (const [index, name] of schedule().entries()) {
      const random = new SeededRandom(`${seed} fault ${index}`);
      while (specs.length < Math.ceil((jobCount * (index + 1)) / faultCount)) {
        await until(() => open < JOBS_AT_ONCE, 300_000);
        post();
      }
      await until(() => activeFaults < FAULTS_AT_ONCE);
      await sleep(random.below(500));
      console.log(`Fault ${index + 1}, with ${open} of ${specs.length} jobs open: ${name}`);
      activeFaults++;
      injected.push(inject(name, random).finally(() => activeFaults--));
    }
    await Promise.all(injected);
    await until(() => open === 0, 300_000);
    const seconds = Math.round((Date.now() - startedAt) / 1000);

    await auditConversations(fleet, await Promise.all(conversations));
    const figures = await audit(fleet, specs, await Promise.all(jobs));
    const resumed = resumeSeconds(fleet);
    console.log({
      jobs: jobs.length,
      conversations: conversations.length,
      faults: faultCount,
      seconds,
      ...figures,
      stepsOfKilledProcesses: resumed.length,
      resumeSeconds: { median: resumed[resumed.length >> 1], most: resumed.at(-1) },
      resumedAfter15Seconds: resumed.filter((taken) => taken > 15).length,
    });
    expect(figures.commands).toBeGreaterThanOrEqual(jobCount);
  },
);
