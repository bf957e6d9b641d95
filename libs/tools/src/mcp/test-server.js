// For tests: a server of the 1.x SDK, which does not know `server/discover`. With a port, it speaks HTTP.
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { withTestTools } from './test-tools.js';

const build = () => withTestTools(new McpServer({ name: 'test', version: '1' }));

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
  // Servers of some other SDKs end on any opening but `initialize`.
  if (process.env.STRICT)
    process.stdin.once('data', (first) => first.includes('"initialize"') || process.exit(4));
}
