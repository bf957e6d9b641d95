import { once } from 'node:events';
import { createServer } from 'node:http';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect, onTestFinished, test } from 'vitest';
import { withTimeout } from './timeout.ts';

test('a request to a server that never answers times out, also after a garbage collection', async () => {
  setFlagsFromString('--expose-gc');
  const server = createServer(() => runInNewContext('gc()')).listen(0, '127.0.0.1');
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, 'listening');

  const signal = withTimeout(1_000, new AbortController().signal);
  const request = fetch(`http://127.0.0.1:${server.address().port}`, { signal });
  await expect(request).rejects.toThrow('no answer came in 1 s');
});
