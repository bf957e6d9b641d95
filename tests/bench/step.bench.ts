// The CPU of one model call and one tool call, in Crewline and in its peers, against one scripted model.
import { assign, crew, latch, write, type ModelCall, type ScriptedCall } from '@crewline/testing';
import { BenchStack } from './bench-stack.ts';
import { figure, type Figure } from './figure.ts';
import { cpuMs, median, range, sum } from './meters.ts';
import { Peer, peerNames, type Prompt } from './peer.ts';

const SENTENCE =
  'I have looked at the result of the last call, and the next thing that this task needs is the following one.';

/** Odd turns read the file of 20 lines that even turns write. */
function callOf(turn: number): ScriptedCall {
  if (turn % 2 === 1) return ['read_file', { file_path: 'notes.txt' }];
  return write(
    'notes.txt',
    range(20)
      .map((line) => `This is line ${line} of the notes of turn ${turn}.\n`)
      .join(''),
  );
}

interface Contestant {
  processes: { name: string; pid: number }[];
  /** Starts this many runs, and resolves when all have ended. */
  run(idea: string, runs: number): Promise<void>;
}

/**
 * The model holds every run at each mark until all have reached it, and the processes' CPU time is read there.
 * The result has, for each stretch between two marks, the milliseconds a step of each process.
 */
async function measure(bench: BenchStack, contestant: Contestant, runs: number, marks: number[]) {
  const gates = new Map(marks.map((turn) => [turn, { arrived: 0, passed: latch() }]));
  const readings: number[][] = [];
  let prompt: Prompt | undefined;
  async function coder({ turn, body, news }: ModelCall) {
    prompt ??= body;
    if (turn > 0 && !/^(Wrote notes|This is line)/.test(news)) throw new Error(`A tool failed: ${news}`);
    const gate = gates.get(turn);
    if (gate && ++gate.arrived === runs) {
      readings.push(contestant.processes.map(({ pid }) => cpuMs(pid)));
      gate.passed.open();
    }
    await gate?.passed;
    return turn === marks.at(-1) ? 'Done.' : { text: SENTENCE, calls: [callOf(turn)] };
  }
  // Task 2 asks for evidence, which is no part of the measure.
  await contestant.run(bench.ideaFor(crew({ planner: [[assign(1)]], coder, task2: [] })), runs);
  if (!prompt || readings.length < marks.length) throw new Error('The runs ended before their last turn');
  const stretches = marks.slice(1).map((mark, index) => {
    const steps = runs * (mark - (marks[index] ?? NaN));
    return (readings[index + 1] ?? []).map((ms, at) => (ms - (readings[index]?.[at] ?? NaN)) / steps);
  });
  return { stretches, prompt };
}

async function startCrewline(runs: number) {
  const bench = await BenchStack.start({
    services: ['gateway', 'planner', 'coder', 'tool-executor'],
    // Nothing is compacted, as in the peers.
    config: 'agents: { coder: { maxTurns: 1000, contextTokens: 1000000 } }',
    env: { CREWLINE_CONCURRENCY: String(runs), CREWLINE_BUDGET_TOKENS: '1000000000' },
  });
  const crewline: Contestant = {
    processes: bench.processes,
    async run(idea, count) {
      await bench.postMany(count, { idea, pipeline: 'plan' });
      await bench.quiet();
    },
  };
  return { bench, crewline };
}

export async function benchStep(): Promise<Figure[]> {
  const [runs, marks, rounds] = [25, [0, 20], 3];
  const started = await startCrewline(runs);
  await using bench = started.bench;
  const { crewline } = started;

  const warmUp = (each: Contestant) => measure(bench, each, runs, [0, 60]);
  // The peers send the prompt and the tools that Crewline sent.
  const { prompt } = await warmUp(crewline);
  const peers: Peer[] = [];
  try {
    for (const name of peerNames) peers.push(await Peer.start(name, bench.stack, prompt));
    for (const peer of peers) await warmUp(peer);
    // In turns, so that a change in the machine's load falls on all alike.
    const results = new Map<Contestant, number[][]>([crewline, ...peers].map((each) => [each, []]));
    for (const _ of range(rounds)) {
      for (const [each, costs] of results) costs.push(...(await measure(bench, each, runs, marks)).stretches);
    }
    const costOf = (each?: Contestant) => median((each && results.get(each))?.map(sum) ?? []);
    const shareOf = (at: number) => median(results.get(crewline)?.map((costs) => costs[at] ?? NaN) ?? []);
    const ratio = costOf(crewline) / costOf(peers.find(({ name }) => name === 'langgraph'));
    return [
      figure("A step's CPU: Crewline over LangGraph", ratio, '×', { atMost: 0.45 }),
      figure("A step's CPU: Crewline, all processes and Redis", costOf(crewline), 'ms'),
      ...crewline.processes.flatMap(({ name }, at) =>
        ['coder', 'tool-executor', 'Redis'].includes(name)
          ? [figure(`… of which ${name}`, shareOf(at), 'ms')]
          : [],
      ),
      ...peers.map((peer) => figure(`A step's CPU: ${peer.title}`, costOf(peer), 'ms')),
    ];
  } finally {
    await Promise.all(peers.map((peer) => peer.stop()));
  }
}

/** What a plain loop's step gains from turn 20 to turn 200 is the cost of sending the longer request. */
export async function benchLongRun(): Promise<Figure[]> {
  const runs = 10;
  const started = await startCrewline(runs);
  await using bench = started.bench;
  async function costs(contestant: Contestant) {
    await measure(bench, contestant, runs, [0, 80]);
    const { stretches, prompt } = await measure(bench, contestant, runs, [5, 35, 185, 215]);
    const [early = NaN, , late = NaN] = stretches.map(sum);
    return { early, late, prompt };
  }
  const ours = await costs(started.crewline);
  const peer = await Peer.start('plain', bench.stack, ours.prompt);
  const plain = await costs(peer).finally(() => peer.stop());
  const sendingMs = plain.late - plain.early;
  const ratio = (ours.late - sendingMs) / ours.early;
  return [
    figure("A step's CPU at turn 200 over turn 20, less the longer request", ratio, '×', { under: 2 }),
    figure('… at turn 20', ours.early, 'ms'),
    figure('… at turn 200', ours.late, 'ms'),
    figure('… the longer request, as a plain loop pays for it', sendingMs, 'ms'),
  ];
}
