import { serveAgent } from '@crewline/agent-host';
import { coder } from './agent.ts';
import { setupAgent } from './setup-agent.ts';
import { tester } from './tester.ts';

await serveAgent(coder, setupAgent, tester);
