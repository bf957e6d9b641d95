import { Started } from '@crewline/testing';
import { expect, test } from 'vitest';
import { localModelProcess } from './process-specs.ts';

test("the local model's server gets its key in the environment, and not in its arguments", async () => {
  const model = { program: { path: '/bin/sh', env: {} }, args: () => ['-c', 'echo "$LLAMA_API_KEY"'] };
  const server = new Started(localModelProcess(model, 1, 'the-key', () => {}).spawn());
  await server.exited;
  expect(server.stdout).toBe('the-key\n');
  expect(server.child.spawnargs.join()).not.toContain('the-key');
});
