// The `watch-run` program on the sandbox's PATH. It only reports; the executor judges.
import { freePort } from '@crewline/programs';
import { REPORT_MARK, watchRequestSchema, type Behaviour, type Observation } from './observation.ts';
import { probeServer } from './probe.ts';
import { StartedProgram } from './started-program.ts';

export async function watchRun(json: string): Promise<void> {
  const request = watchRequestSchema.parse(JSON.parse(json));
  const { commands, sharesPorts, pagePaths } = request;
  // A person has no $PORT, and parts find each other by their usual ports.
  const port = sharesPorts && commands.length === 1 ? await freePort() : undefined;
  const started = [];
  for (const command of commands) {
    const program = new StartedProgram(command, port);
    started.push({ program, state: await program.settle(request) });
  }

  const seen: { program: StartedProgram; behaviour: Behaviour }[] = [];
  for (const { program, state } of started) {
    const behaviour = Array.isArray(state) ? await probeServer(state, pagePaths) : state;
    // A request in a protocol that is not its own may end an honest server.
    const exitCode = behaviour.kind !== 'accepts' && program.exitCode;
    seen.push({ program, behaviour: exitCode ? { kind: 'exited', exitCode } : behaviour });
  }
  const observations: Observation[] = [];
  for (const { program, behaviour } of seen) observations.push({ behaviour, output: await program.stop() });
  console.log(`\n${REPORT_MARK}${JSON.stringify(observations)}`);
}
