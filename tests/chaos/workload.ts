// The jobs of a chaos run, and a user who posts and approves them through every outage.
import { GatewayUnreachable, isTransient } from '@crewline/client';
import { isFinal, type Job } from '@crewline/contracts';
import {
  addCheck,
  assign,
  complete,
  crew,
  run,
  write,
  type GiteaRepository,
  type ModelCall,
  type Script,
  type TestStack,
} from '@crewline/testing';
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';

export interface JobSpec {
  idea: string;
  tasks: number;
  attempts?: number;
  needsApproval: boolean;
  hasFiles: boolean;
  /** It begins from a repository of its own, with the same given file, and ends in a pull request. */
  repository?: GiteaRepository;
  /** How long each model call and each command takes. */
  pauseMs: number;
}

const TEST_FILE = 'order.test.sh';

export const callsInFlight = new Set<ModelCall>();

export const taskNumbers = ({ tasks }: JobSpec) => Array.from({ length: tasks }, (_, index) => index + 1);

/** All that the job's code must hold, apart from its commands' ledgers. */
export function expectedFiles(spec: JobSpec): Record<string, string> {
  const parts = taskNumbers(spec).map((task) => [`part${task}.txt`, `${spec.idea} ${task}\n`]);
  const given = (spec.hasFiles || spec.repository) && { 'given.txt': spec.idea };
  return { ...given, ...Object.fromEntries(parts), [TEST_FILE]: `grep -qF '${spec.idea}' part1.txt\n` };
}

/** Each command signs its task's ledger as it starts, with a mark that no other reply holds. */
function scriptFor(spec: JobSpec): Script {
  const assignments = taskNumbers(spec).map((task) =>
    assign(task, { depends_on: [], requirements: ['FR-1'], check: `grep -q Order part${task}.txt` }),
  );
  const parts = crew({
    planner: [assignments],
    tester: [
      [write(TEST_FILE, expectedFiles(spec)[TEST_FILE]), addCheck('FR-1', `sh ${TEST_FILE}`), complete()],
    ],
    coder({ task, turn, news }) {
      const path = `part${task}.txt`;
      const sign = run(`echo mark-${randomUUID()} >> ledger${task}; sleep ${spec.pauseMs / 1000}`);
      if (turn === 0)
        return [write(path, expectedFiles(spec)[path]), sign, ['read_file', { file_path: path }]];
      return turn === 1 && news.includes('Interrupted') ? [sign] : [complete()];
    },
  });
  return async (call) => {
    callsInFlight.add(call);
    await sleep(spec.pauseMs);
    callsInFlight.delete(call);
    return parts(call);
  };
}

/** A gateway that is killed again and again can be away for minutes, so only its refusals are counted. */
export async function withRetries<Value>(ask: () => Promise<Value>): Promise<Value> {
  for (let refusals = 0; ; await sleep(200)) {
    try {
      return await ask();
    } catch (error) {
      if (error instanceof GatewayUnreachable) continue;
      if (!isTransient(error) || ++refusals > 300) throw error;
    }
  }
}

/** Returns the job once it has ended, or paused. */
export async function runJob(stack: TestStack, spec: JobSpec): Promise<Job> {
  const { idea } = spec;
  stack.model.play(idea, scriptFor(spec));
  const request = {
    idea,
    attempts: spec.attempts,
    approval: spec.needsApproval ? 'required' : 'auto',
    ...(spec.repository
      ? { repository: { url: spec.repository.cloneUrl }, deliver: { type: 'pull_request' as const } }
      : { files: spec.hasFiles ? { 'given.txt': idea } : undefined }),
  } as const;
  const { id } = await withRetries(() => stack.client.submit(request, { idempotencyKey: idea }));
  for (;;) {
    const job = await withRetries(() => stack.client.job(id, { wait: 2 }));
    if (isFinal(job.status) || job.status === 'paused') return job;
    if (!job.input) continue;
    const approval = { type: 'approve', inputId: job.input.id } as const;
    await withRetries(() => stack.client.once(job.input.id).reply(id, approval));
  }
}
