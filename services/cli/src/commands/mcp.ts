import { VERSION } from '@crewline/contracts';
import type { Command } from 'commander';
import { once } from 'node:events';
import { GatewayLink } from '../mcp/gateway-link.ts';
import { addJobTools } from '../mcp/job-tools.ts';
import { addResultTools } from '../mcp/result-tools.ts';
import { toolAdder } from '../mcp/tool-adder.ts';
import { onInterrupt } from '../terminal/interrupts.ts';
import { addCommand, exitWith } from './declare.ts';

const INSTRUCTIONS =
  'Crewline turns a software idea into tested code. Call post_job, then wait_for_job until the job ends or ' +
  'needs a reply, then save_result. A job takes minutes.';

async function serve({ local }: { local?: boolean }): Promise<void> {
  // Loaded only here, so that no other command waits for the SDK.
  const [{ McpServer }, { serveStdio, StdioServerTransport }] = await Promise.all([
    import('@modelcontextprotocol/server'),
    import('@modelcontextprotocol/server/stdio'),
  ]);
  const left = new AbortController();
  const ended = AbortSignal.any([left.signal, onInterrupt()]);
  await using link = new GatewayLink(local, ended);

  function createServer() {
    const server = new McpServer({ name: 'crewline', version: VERSION }, { instructions: INSTRUCTIONS });
    const add = toolAdder(server, link);
    addJobTools(add);
    addResultTools(add);
    return server;
  }
  const transport = new StdioServerTransport();
  // Unlike a server's own connect(), this lets the editor's first message choose the revision.
  serveStdio(createServer, { transport });
  // The transport is watched because a server also closes when the editor falls back to `initialize`.
  const closeServer = transport.onclose;
  transport.onclose = () => {
    closeServer?.();
    left.abort();
  };
  await once(ended, 'abort');
}

export function addMcpCommand(program: Command): void {
  addCommand(program, 'mcp', "serve Crewline to an editor's agent, over standard input and output", 'mcp')
    .option('--local', 'use an open model on this machine, if a stack must be started')
    .action(exitWith(serve));
}
