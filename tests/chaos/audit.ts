// What must hold after any faults. The model, the commands and the proxies keep ledgers of their own, and
// these are set against what Crewline recorded.
import { isJobId, type Job, type Message } from '@crewline/contracts';
import { taskLane } from '@crewline/pipeline';
import { until, type ModelCall } from '@crewline/testing';
import { execa } from 'execa';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { QUEUES, type Fleet } from './fleet.ts';
import { expectedFiles, taskNumbers, withRetries, type JobSpec } from './workload.ts';

export const MARK = /mark-[\w-]+/g;
const JOB_FOLDER = ['locks', 'messages.jsonl', 'repository.git', 'result', 'state.json'];
/** A request may reach the model after its worker has hung up and moved on. */
const IN_TRANSIT_MS = 2_000;

/** Ends the fleet's services. Returns figures for the report. */
export async function audit(fleet: Fleet, specs: JobSpec[], jobs: Job[]) {
  const { stack, redis } = fleet;
  expect(jobs.filter(({ status }) => status !== 'succeeded').map(({ reason }) => reason)).toEqual([]);
  await until(async () => (await redis.zcard('{crewline}:due')) === 0);
  // A step may lie in the queue of a disk that was lost.
  await until(async () =>
    (await redis.keys(`${QUEUES}:*:job_*`)).every((key) => key.includes(':tool-executor-')),
  );
  expect(await redis.zrange('{crewline}:index:*:*', '0', '-1')).toEqual(jobs.map(({ id }) => id).sort());

  const figures = {
    modelCalls: stack.model.calls.length,
    committedCalls: 0,
    commands: 0,
    interrupted: 0,
    pullRequests: 0,
  };
  for (const [index, job] of jobs.entries()) {
    const log = await withRetries(() => stack.log(job));
    expect(log.map(({ seq }) => seq)).toEqual(Array.from({ length: job.messageCount }, (_, at) => at + 1));
    expect(log.at(-1).metadata).toMatchObject({ event: 'job_ended', verification: 'passed' });
    expect(job.verification.requirements[0].evidence[0].by).toBe('tester');
    figures.committedCalls += auditModelCalls(fleet, job, log);
    const commands = auditCalls(withoutLosers(log, job), await auditFiles(fleet, specs[index], job));
    if (specs[index].repository) figures.pullRequests += await auditDelivery(specs[index], job);
    figures.commands += commands.length;
    figures.interrupted += commands.filter(({ ok }) => !ok).length;
  }

  await fleet.stopServices();
  expect(fleet.unexpectedExits).toEqual([]);
  await auditLeftovers(fleet, jobs);
  return figures;
}

/** An attempt that lost was stopped wherever it was, and its files are not delivered. */
function withoutLosers(log: Message[], { tasks }: Job): Message[] {
  const losers = tasks.flatMap(({ number, attempts }) =>
    attempts.flatMap(({ status }, at) => (status === 'won' ? [] : taskLane({ number, attempt: at + 1 }))),
  );
  return log.filter(({ metadata }) => !losers.includes(metadata.run));
}

/** Returns the marks that the job's commands left. */
async function auditFiles({ stack }: Fleet, spec: JobSpec, job: Job): Promise<string[]> {
  const folder = await withRetries(() => stack.download(job));
  const code = join(folder, 'code');
  const names = readdirSync(code).filter((name) => name !== '.git' && !name.endsWith('.md'));
  const files = names.map((name) => [name, readFileSync(join(code, name), 'utf8')]);
  const ledgers = files.filter(([name]) => /^ledger\d$/.test(name));
  expect(Object.fromEntries(files.filter((file) => !ledgers.includes(file)))).toEqual(expectedFiles(spec));
  const history = (await execa('git', ['log', '--format=%B'], { cwd: code })).stdout;
  expect(history.match(/^Crewline-Task: .*/gm).sort()).toEqual(
    taskNumbers(spec).map((task) => `Crewline-Task: ${job.id}/${task}`),
  );
  expect(existsSync(join(folder, 'reports/final_report.md'))).toBe(true);
  return ledgers.flatMap(([, text]) => text.match(MARK) ?? []);
}

/** One branch with each commit once, and one open pull request. Returns how many were opened. */
async function auditDelivery(spec: JobSpec, { delivery }: Job): Promise<number> {
  const { repository } = spec;
  const open = await repository.api('GET', '/pulls?state=open');
  expect(open).toMatchObject([{ html_url: delivery.url, draft: false, head: { sha: delivery.commit } }]);
  expect(await repository.api('GET', '/branches')).toHaveLength(2);
  expect(await repository.api('GET', `/pulls/${open[0].number}/commits`)).toHaveLength(spec.tasks + 1);
  return (await repository.api<unknown[]>('GET', '/pulls?state=all')).length;
}

/** Every call has one result, and a command started once if it succeeded, and at most once if not. */
export function auditCalls(log: Message[], marks: string[]) {
  const ofType = (wanted: string) =>
    log.filter(({ type }) => type === wanted).map(({ metadata }) => metadata);
  const [calls, results] = [ofType('tool_call'), ofType('tool_result')];
  const ids = (all) => all.map(({ run, callId }) => `${run} ${callId}`).sort();
  expect(ids(results)).toEqual([...new Set(ids(calls))]);

  const commands = calls
    .filter(({ tool }) => tool === 'run_command')
    .map((call) => ({
      mark: JSON.stringify(call.arguments).match(MARK)[0],
      ok: results.find(({ run, callId }) => run === call.run && callId === call.callId).ok,
    }));
  const started = commands.filter(({ mark, ok }) => ok || marks.includes(mark)).map(({ mark }) => mark);
  expect(marks.toSorted()).toEqual(started.sort());
  return commands;
}

/**
 * A turn may be asked for again until its reply is committed. After that, a request can only come from a
 * process that had taken the step before, as one that was frozen does. Returns the number of turns.
 */
function auditModelCalls(fleet: Fleet, job: Job, log: Message[]): number {
  const calls = fleet.stack.model.callsFor(job.idea);
  const turnOf = ({ agent, task, turn }: ModelCall) => `${agent} ${task} ${turn}`;
  // A call that lost a race is logged too, but its commit logs nothing else.
  const isCall = (message?: Message) => message?.metadata.event === 'model_called';
  const replies = log.filter(
    (message, at) => isCall(message) && !isCall(log[at + 1]) && log[at + 1].timestamp === message.timestamp,
  );
  const isCompeting = ({ task }: ModelCall) =>
    job.tasks.find(({ number }) => number === task)?.attempts.length > 1;
  for (const call of calls) {
    // Attempts open alike. From its second turn on, a request holds a mark that names its run.
    const [mark] = JSON.stringify(call.body).match(MARK) ?? [];
    const run = mark && log.find(({ content }) => content.includes(mark))?.metadata.run;
    const reply = replies.filter(({ sender, metadata }) =>
      isCompeting(call)
        ? metadata.run === run
        : sender === call.agent && (metadata.task ?? null) === call.task,
    )[call.turn];
    if (!reply && isCompeting(call)) continue;
    const { id, metadata } = reply;
    const committedAt = parseInt(id);
    if (call.at <= committedAt) continue;
    const isLatecomer = fleet
      .callerOf(call)
      .proxy.deliveries.some(
        ({ stepId, from, to }) =>
          stepId.startsWith(`${job.id}-${metadata.run as string}-turn`) &&
          from <= committedAt &&
          call.at <= to + IN_TRANSIT_MS,
      );
    expect(isLatecomer, `${job.id}: ${turnOf(call)} was asked for after its commit`).toBe(true);
  }
  if (!calls.some(isCompeting)) expect(replies).toHaveLength(new Set(calls.map(turnOf)).size);
  return replies.length;
}

async function auditLeftovers({ stack, temporaryFolder }: Fleet, jobs: Job[]): Promise<void> {
  const folders = join(stack.dataFolder, 'jobs');
  if (stack.bucket) expect(existsSync(folders)).toBe(false);
  else expect(readdirSync(folders).filter(isJobId).sort()).toEqual(jobs.map(({ id }) => id).sort());
  for (const { id, repository } of stack.bucket ? [] : jobs) {
    expect(readdirSync(join(folders, id)).sort()).toEqual(
      repository ? ['history', ...JOB_FOLDER] : JOB_FOLDER,
    );
    const paths = readdirSync(join(folders, id), { recursive: true, encoding: 'utf8' });
    expect(paths.filter((path) => /\.partial$|overlay-/.test(path))).toEqual([]);
  }
  const processes = async () => (await execa('ps', ['-A', '-ww', '-o', 'args'])).stdout.split('\n');
  const leftovers = async () => [
    ...readdirSync(temporaryFolder),
    ...(await processes()).filter((line) => line.includes(stack.folder)),
  ];
  await expect.poll(leftovers, { timeout: 20_000 }).toEqual([]);
}

/** For each step that a killed process held: the seconds until another process had it. */
export function resumeSeconds({ members }: Fleet): number[] {
  const deliveries = members.flatMap(({ proxy }) => proxy.deliveries).sort((a, b) => a.from - b.from);
  return members
    .filter(({ killedAt }) => killedAt)
    .flatMap(({ proxy, killedAt }) =>
      proxy.held().flatMap((held) => {
        const next = deliveries.find(({ stepId, from }) => stepId === held.stepId && from > killedAt);
        return next ? [(next.from - killedAt) / 1000] : [];
      }),
    )
    .sort((a, b) => a - b);
}
