// Loaded into each process of a stack, it saves the body of every request to a model. A proxy would change
// the endpoint's address, by which Crewline knows a provider, and would miss an agent's own endpoint.
import { subscribe } from 'node:diagnostics_channel';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';

const folder = process.env.CREWLINE_EVAL_REQUESTS;
let count = 0;

subscribe('undici:request:create', (message) => {
  const { path, body } = (message as { request: { path: string; body: unknown } }).request;
  if (folder && Buffer.isBuffer(body) && /\/(chat\/completions|responses|messages)(\?|$)/.test(path))
    writeFileSync(join(folder, `${Date.now()}-${process.pid}-${++count}.json`), body);
});
