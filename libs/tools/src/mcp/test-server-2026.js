// For tests: a server that speaks only revision 2026-07-28. With a port, it speaks HTTP.
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { createServer } from 'node:http';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { withTestTools } from './test-tools.js';

const build = () => withTestTools(new McpServer({ name: 'test', version: '2' }));
const handler = createMcpHandler(build, { legacy: 'reject' });

async function serve(request, response) {
  const { url, method, headers } = request;
  if (headers.authorization !== 'Bearer right-token')
    return response.writeHead(401).end(`Unknown: ${headers.authorization}`);
  const body = method === 'POST' ? Readable.toWeb(request) : undefined;
  const answer = await handler.fetch(
    new Request(`http://${headers.host}${url}`, { method, headers, body, duplex: 'half' }),
  );
  response.writeHead(answer.status, Object.fromEntries(answer.headers));
  return pipeline(answer.body ?? [], response).catch(() => {});
}

const [port] = process.argv.slice(2);
if (port) {
  const listener = createServer((request, response) => void serve(request, response));
  listener.listen(Number(port), '127.0.0.1', () => console.log(`port ${listener.address().port}`));
} else {
  console.log('A banner that is no message');
  serveStdio(build, { legacy: 'reject' });
}
