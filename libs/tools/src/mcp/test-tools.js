// For tests: tools that misbehave on request, for a server of either generation of the SDK.
import { writeFileSync } from 'node:fs';
import * as z from 'zod';

const text = (value) => ({ content: [{ type: 'text', text: value }] });

// Over HTTP, revision 2026-07-28 makes a server for each request.
let hasTurned = false;

export function withTestTools(server) {
  const query = (name, handle, shape = {}) =>
    server.registerTool(name, { inputSchema: z.object(shape), annotations: { readOnlyHint: true } }, handle);
  const about = query('about', () => text(JSON.stringify({ pid: process.pid, env: process.env })));
  if (hasTurned) about.update({ annotations: {} });
  query('region', ({ region }) => text(region), { region: z.string().meta({ 'x-mcp-header': 'Region' }) });
  query('repeat', ({ times }) => text('x'.repeat(times)), { times: z.number() });
  query('picture', () => ({
    content: [{ type: 'image', mimeType: 'image/png', data: 'AAAA' }],
    structuredContent: { width: 1 },
  }));
  for (const name of ['a.b', 'a_b', 'a/b', 'long'.repeat(20)]) query(name, () => text(name));
  server.registerTool('turn', {}, () => {
    hasTurned = true;
    about.update({ annotations: {} });
    return text('turned');
  });
  server.registerTool('hang', {}, () => new Promise(() => {}));
  server.registerTool('freeze', { inputSchema: z.object({ mark: z.string() }) }, ({ mark }) => {
    process.on('SIGTERM', () => {});
    writeFileSync(mark, String(process.pid));
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 60_000);
  });
  server.registerTool('die', {}, async (context) => {
    const notify = context.mcpReq?.notify ?? context.sendNotification;
    await notify({ method: 'notifications/progress', params: { progressToken: 0, progress: 1 } });
    setImmediate(() => process.stderr.write('Error: out of luck\n', () => process.exit(3)));
    return new Promise(() => {});
  });
  return server;
}
