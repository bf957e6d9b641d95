import type { Message } from '@crewline/contracts';
import { complete, crew, latch, write } from '@crewline/testing';
import { once } from 'node:events';
import { get, type IncomingMessage } from 'node:http';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { BenchStack } from './bench-stack.ts';
import { figure, type Figure } from './figure.ts';
import { milliseconds, percentile, range } from './meters.ts';

const POSTS_A_SECOND = 200;
const WATCHERS = 500;

export async function benchPosts(): Promise<Figure[]> {
  await using bench = await BenchStack.start({ services: ['gateway'] });
  const job = { idea: 'Build a calculator app with HTML, CSS, and JavaScript' };

  /** Posts leave by the clock, however slow the answers to earlier ones are. */
  async function postFor(seconds: number): Promise<number[]> {
    const start = performance.now();
    const latencies = [];
    for (const index of range(seconds * POSTS_A_SECOND)) {
      const earlyMs = start + (index * 1000) / POSTS_A_SECOND - performance.now();
      if (earlyMs > 0) await sleep(earlyMs);
      latencies.push(milliseconds(() => bench.post(job)));
    }
    return Promise.all(latencies);
  }
  await postFor(3);
  return [figure('200 posts a second: p99', percentile(await postFor(10), 0.99), 'ms', { under: 25 })];
}

/** One job's coder takes five turns a second, of four messages each, and everyone watches that job. */
export async function benchWatchers(): Promise<Figure[]> {
  await using bench = await BenchStack.start();
  const { stack } = bench;
  const watched = latch();
  const script = crew({
    coder: ({ turn }) =>
      sleep(
        200,
        turn < 40
          ? { text: 'I write it.', calls: [write('hello.sh', `echo hello # ${turn}\n`)] }
          : [complete()],
      ),
  });
  const job = await stack.post((call) => watched.then(() => script(call)));

  const responses: IncomingMessage[] = [];
  for (const _ of range(WATCHERS)) {
    const sent = get(`${stack.url}/v1/jobs/${job.id}/messages`, {
      headers: { ...stack.headers, accept: 'text/event-stream' },
    });
    responses.push(...((await once(sent, 'response')) as [IncomingMessage]));
  }
  const liveFrom = Date.now();
  const latencies: number[] = [];
  const watching = responses.map(async (response) => {
    const seen: number[] = [];
    const lines = createInterface(response).on('line', (line) => {
      if (!line.startsWith('data: ')) return;
      const { seq, timestamp } = JSON.parse(line.slice('data: '.length)) as Message;
      seen.push(seq);
      const saidAt = Date.parse(timestamp);
      if (saidAt >= liveFrom) latencies.push(Date.now() - saidAt);
    });
    await once(lines, 'close');
    return seen.join();
  });
  watched.open();

  const seenByEach = await Promise.all(watching);
  const log = (await stack.log(job)).map(({ seq }) => seq);
  const whole = seenByEach.filter((seen) => seen === log.join()).length;
  return [
    figure(`500 watchers: those who got all ${log.length} messages in order`, whole, '', {
      atLeast: WATCHERS,
    }),
    figure('500 watchers: p99 from commit to arrival', percentile(latencies, 0.99), 'ms', { under: 100 }),
  ];
}
