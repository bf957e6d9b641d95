import { listenOnLoopback } from '@crewline/programs';
import { createServer } from 'node:http';
import { expect, onTestFinished, test, vi } from 'vitest';
import { forgeOf } from './forge-of.ts';

test("a forge is recognised through the environment's proxy", async () => {
  const asked = [];
  const proxy = createServer((request, response) => {
    asked.push(`${request.headers.host}${request.url}`);
    response.writeHead(200, { 'content-type': 'application/json' }).end('{}');
  });
  proxy.on('connect', (_request, socket) => {
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    proxy.emit('connection', socket);
  });
  onTestFinished(() => {
    proxy.close().closeAllConnections();
    vi.unstubAllEnvs();
  });
  vi.stubEnv('http_proxy', `http://127.0.0.1:${await listenOnLoopback(proxy)}`);

  const login = { username: 'user', password: 'token' };
  await forgeOf({ url: 'http://forge.test/acme/app.git', login, host: null, mirrors: '', mayPrompt: false });
  expect(asked).toEqual(['forge.test/api/v1/version']);
});
