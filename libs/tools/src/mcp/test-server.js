// For tests: a server of the official SDK that misbehaves on request. With a port, it speaks HTTP.
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import * as z from 'zod';

const text = (value) => ({ content: [{ type: 'text', text: value }] });

function build() {
  const server = new McpServer({ name: 'test', version: '1' });
  const query = (name, handle, inputSchema = {}) =>
    server.registerTool(name, { inputSchema, annotations: { readOnlyHint: true } }, handle);
  const about = query('about', () => text(JSON.stringify({ pid: process.pid, env: process.env })));
  query('repeat', ({ times }) => text('x'.repeat(times)), { times: z.number() });
  query('picture', () => ({
    content: [{ type: 'image', mimeType: 'image/png', data: 'AAAA' }],
    structuredContent: { width: 1 },
  }));
  for (const name of ['a.b', 'a_b', 'a/b', 'long'.repeat(20)]) query(name, () => text(name));
  server.registerTool('turn', {}, () => {
    about.update({ annotations: {} });
    return text('turned');
  });
  server.registerTool('hang', {}, () => new Promise(() => {}));
  server.registerTool('freeze', { inputSchema: { mark: z.string() } }, ({ mark }) => {
    process.on('SIGTERM', () => {});
    writeFileSync(mark, String(process.pid));
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 60_000);
  });
  server.registerTool('die', {}, async ({ sendNotification }) => {
    await sendNotification({ method: 'notifications/progress', params: { progressToken: 0, progress: 1 } });
    setImmediate(() => process.stderr.write('Error: out of luck\n', () => process.exit(3)));
    return new Promise(() => {});
  });
  return server;
}

const sessions = new Map();

async function serve(request, response) {
  if (request.headers.authorization !== 'Bearer right-token')
    return response.writeHead(401).end(`Unknown: ${request.headers.authorization}`);
  if (request.url === '/sse') {
    const transport = new SSEServerTransport('/messages', response);
    sessions.set('sse', transport);
    return build().connect(transport);
  }
  if (request.url.startsWith('/messages')) return sessions.get('sse').handlePostMessage(request, response);
  const id = request.headers['mcp-session-id'];
  if (id) return sessions.get(id)?.handleRequest(request, response) ?? response.writeHead(404).end();
  const transport = new StreamableHTTPServerTransport({
    sessionIdGenerator: randomUUID,
    onsessioninitialized: (opened) => sessions.set(opened, transport),
  });
  await build().connect(transport);
  return transport.handleRequest(request, response);
}

const [port] = process.argv.slice(2);
if (port) {
  const listener = createServer((request, response) => void serve(request, response));
  listener.listen(Number(port), '127.0.0.1', () => console.log(`port ${listener.address().port}`));
} else {
  console.log('A banner that is no message');
  await build().connect(new StdioServerTransport());
}
