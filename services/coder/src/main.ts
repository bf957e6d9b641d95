import { serveAgent } from '@crewline/agent-host';
import { coder } from './agent.ts';
import { setupAgent } from './setup-agent.ts';

await serveAgent(coder, setupAgent);
