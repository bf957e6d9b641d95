import { cleanEnvironment, ROOT, TestStack } from '@crewline/testing';
import {
  Client,
  CLIENT_CAPABILITIES_META_KEY,
  PROTOCOL_VERSION_META_KEY,
} from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { execa } from 'execa';
import { join } from 'node:path';
import { afterAll, expect, onTestFinished, test } from 'vitest';

const stack = await TestStack.start();
afterAll(() => stack.stop());

/** The SDK sends a subclass's `server/discover` to the program itself, and not to a second copy. */
class OneProgramTransport extends StdioClientTransport {}

async function openEditor(options) {
  const client = new Client({ name: 'editor', version: '1' }, options);
  onTestFinished(() => client.close());
  await client.connect(
    new OneProgramTransport({
      command: process.execPath,
      args: [join(ROOT, 'bin/crewline.js'), 'mcp'],
      cwd: stack.folder,
      env: { ...cleanEnvironment(), CREWLINE_URL: stack.url, CREWLINE_DATA_DIR: stack.dataFolder },
    }),
  );
  return client;
}

test('an editor that speaks only 2026-07-28 opens with server/discover and uses the tools', async () => {
  const client = await openEditor({ versionNegotiation: { mode: { pin: '2026-07-28' } } });
  expect(client.getNegotiatedProtocolVersion()).toBe('2026-07-28');
  expect(client.getInstructions()).toContain('post_job');
  const tool = (await client.listTools()).tools.find(({ name }) => name === 'allow_calls');
  expect(tool.annotations).toEqual({ readOnlyHint: false, destructiveHint: true });
  expect((await client.callTool({ name: 'list_jobs', arguments: {} })).content[0].text).toBe('No jobs.');
  expect(await client.callTool({ name: 'post_job', arguments: { chek: 'true' } })).toMatchObject({
    isError: true,
    content: [{ text: expect.stringContaining('chek') }],
  });
});

test.each(['2025-11-25', '2025-06-18', '2025-03-26', '2024-11-05', '2024-10-07'])(
  'an editor that opens with initialize keeps its revision, %s',
  async (revision) => {
    const client = await openEditor({ supportedProtocolVersions: [revision] });
    expect(client.getNegotiatedProtocolVersion()).toBe(revision);
    expect((await client.callTool({ name: 'list_jobs', arguments: {} })).content[0].text).toBe('No jobs.');
  },
);

test('an editor may fall back to initialize after server/discover', async () => {
  const editor = execa(process.execPath, [join(ROOT, 'bin/crewline.js'), 'mcp'], {
    env: cleanEnvironment(),
    extendEnv: false,
  });
  onTestFinished(() => editor.stdin.end());
  const lines = editor.iterable();
  async function ask(method, params) {
    editor.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: method, method, params })}\n`);
    return JSON.parse((await lines.next()).value).result;
  }
  const _meta = { [PROTOCOL_VERSION_META_KEY]: '2026-07-28', [CLIENT_CAPABILITIES_META_KEY]: {} };
  expect((await ask('server/discover', { _meta })).supportedVersions).toContain('2026-07-28');
  const hello = {
    protocolVersion: '2025-11-25',
    capabilities: {},
    clientInfo: { name: 'editor', version: '1' },
  };
  expect((await ask('initialize', hello)).protocolVersion).toBe('2025-11-25');
  expect((await ask('tools/list')).tools).toContainEqual(expect.objectContaining({ name: 'post_job' }));
  editor.stdin.end();
  expect((await editor).exitCode).toBe(0);
});
