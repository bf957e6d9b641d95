import { modelVariables } from '@crewline/contracts';
import { ALREADY_READ, loadSettings, readSources } from '@crewline/settings';
import { removeTrees } from '@crewline/workspace';
import type { Command } from 'commander';
import { once } from 'node:events';
import { mkdtemp } from 'node:fs/promises';
import { createServer, type IncomingMessage, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { devNull, tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { addCommand, exitWith } from '../commands/declare.ts';
import { followJob } from '../follow-job.ts';
import { requireWritable } from '../save-result.ts';
import { connect } from '../stack/connect.ts';
import { onInterrupt } from '../terminal/interrupts.ts';
import { print } from '../terminal/output.ts';
import { IDEA, TURNS } from './calculator.ts';

const NOTICE =
  'This is a demo: the model replies are scripted. The services, the sandbox and the checks are real.';

/** Each agent's model is named after the agent, and its history says which turn is next. */
async function completionFor(request: IncomingMessage) {
  const { model, messages } = (await json(request)) as {
    model: string;
    messages: { role: string; content: unknown }[];
  };
  const turn = messages.filter(({ role }) => role === 'assistant').length;
  const isRepair = model === 'coder' && String(messages[1]?.content).includes('repair round');
  const calls = TURNS[isRepair ? 'repair' : model]?.[turn] ?? [
    ['task_complete', { result: 'The script has no more replies.' }],
  ];
  const toolCalls = calls.map(([name, args], index) => ({
    id: `call_${turn}_${index}`,
    type: 'function',
    function: { name, arguments: JSON.stringify(args) },
  }));
  return {
    choices: [{ message: { role: 'assistant', tool_calls: toolCalls }, finish_reason: 'tool_calls' }],
  };
}

async function serveScript(): Promise<Server> {
  const server = createServer((request, response) => {
    completionFor(request).then(
      (completion) => response.setHeader('content-type', 'application/json').end(JSON.stringify(completion)),
      () => response.writeHead(400).end(),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server;
}

/** It runs on a stack and a data folder of its own, so that no real job or model is touched. */
async function demo({ out }: { out?: string }): Promise<number> {
  requireWritable(out ?? 'output');
  const isForModelOrStack = (name: string) => /^(OPENAI_|REDIS_URL|CREWLINE_(?!SANDBOX))/.test(name);
  const { environment } = readSources({ ...process.env, CREWLINE_CONFIG: devNull });
  const inherited = Object.entries(environment).filter(([name]) => !isForModelOrStack(name));
  const interrupt = onInterrupt();
  const server = await serveScript();
  const dataFolder = await mkdtemp(join(tmpdir(), 'crewline-demo-'));
  try {
    const settings = loadSettings({
      ...Object.fromEntries([
        ...inherited,
        ...[...modelVariables].map(([agent, name]) => [name, agent] as const),
      ]),
      OPENAI_BASE_URL: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
      [ALREADY_READ]: 'true',
      CREWLINE_CONFIG: devNull,
      CREWLINE_DATA_DIR: dataFolder,
      CREWLINE_PORT: '0',
      CREWLINE_MUTANT_SECONDS: '5',
    });
    print(`${NOTICE}\n\nIdea: ${IDEA}`);
    await using connection = await connect(settings, { workers: true, signal: interrupt });
    const job = await connection.client.submit({ idea: IDEA, approval: 'auto' });
    const status = await followJob(connection, job.id, { out, seen: 0, interrupt, isThrowaway: true });
    print(`\n${NOTICE}`);
    return status;
  } finally {
    server.close();
    await removeTrees(dataFolder);
  }
}

export function addDemoCommand(program: Command): void {
  addCommand(
    program,
    'demo',
    'build a calculator with scripted model replies; needs no key',
    'demo --out calculator',
  )
    .option('-o, --out <folder>', 'where the result goes (default: output/<job id>)')
    .action(exitWith(demo));
}
