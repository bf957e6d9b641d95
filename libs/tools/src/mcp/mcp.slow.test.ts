import { mcpServersSchema } from '@crewline/settings';
import { freePort, ROOT, Started, temporaryFolder, until } from '@crewline/testing';
import { build } from 'esbuild';
import { spawn } from 'node:child_process';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { McpServers } from './servers.ts';

const SERVER = join(import.meta.dirname, 'test-server.js');
const local = { command: process.execPath, args: [SERVER] };
const SERVER_2026 = join(import.meta.dirname, 'test-server-2026.js');
const generations = [
  { revision: '2025-11-25', file: SERVER },
  { revision: '2026-07-28', file: SERVER_2026 },
];
const environment = {
  PATH: process.env.PATH,
  OPENAI_API_KEY: 'sk-model-key',
  REDIS_URL: 'redis://private',
  TOKEN: 'right-token',
  WRONG: 'wrong-token',
};

function open(config) {
  const warnings = [];
  const servers = new McpServers(mcpServersSchema.parse({ s: config }), environment, (line) =>
    warnings.push(line),
  );
  onTestFinished(() => servers.close());
  let tools;
  async function call(name, args = {}, signal = new AbortController().signal) {
    tools ??= await servers.list('s');
    return servers.call(
      tools.find((tool) => tool.name === `s__${name}`),
      args,
      signal,
    );
  }
  return { servers, call, warnings, about: async () => JSON.parse((await call('about')).content) };
}

async function listen(port, file = SERVER) {
  const server = new Started(spawn(process.execPath, [file, String(port)]));
  onTestFinished(() => server.stop());
  await server.printed(/port \d+/);
  return server;
}

const remote = (port, path = 'mcp', token = '${TOKEN}') => ({
  url: `http://127.0.0.1:${port}/${path}`,
  headers: { Authorization: `Bearer ${token}` },
});
const failure = (pattern) => ({ ok: false, content: expect.stringMatching(pattern) });

function isRunning(pid) {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

test('the example server gives queries that look up facts', async () => {
  const { servers, call } = open({
    command: 'node',
    args: ['facts-server.js'],
    cwd: join(ROOT, 'examples/research'),
  });
  expect(await servers.list('s')).toMatchObject([
    { name: 's__list_planets', server: 's', impact: { kind: 'query' } },
    { name: 's__look_up_planet', parameters: { required: ['name'] }, impact: { kind: 'query' } },
  ]);
  expect(JSON.parse((await call('look_up_planet', { name: 'mars' })).content).orbitDays).toBe(687);
  expect(await call('look_up_planet', { name: 'Pluto' })).toEqual(failure(/Name one of: Mercury/));
  expect(await call('look_up_planet')).toEqual(failure(/name/));
});

test.each(generations)(
  'a program of $revision gets its own variables and no others; its tools get safe names and give capped text',
  async ({ file }) => {
    const { servers, call, about } = open({
      ...local,
      args: [file],
      env: { KEY: '${TOKEN}', PORT: 80, MODE: '${MODE:-quiet}' },
    });
    const { env, pid } = await about();
    expect(env).toMatchObject({ KEY: 'right-token', PORT: '80', MODE: 'quiet' });
    expect(JSON.stringify(env)).not.toMatch(/sk-model-key|private|wrong-token|VITEST/);

    const tools = await servers.list('s');
    for (const { name } of tools) expect(name).toMatch(/^[\w-]{1,64}$/);
    const awkward = tools.filter(({ name }) => /^s__(a_b|long)/.test(name));
    const answers = await Promise.all(awkward.map(({ name }) => call(name.slice(3))));
    expect(answers.map(({ content }) => content)).toEqual(['a.b', 'a_b', 'a/b', 'long'.repeat(20)]);
    expect(tools.at(-1).impact).toEqual({
      kind: 'command',
      reversible: false,
      bounded: true,
      idempotent: false,
      asksFirst: true,
    });

    expect((await call('repeat', { times: 50_000 })).content).toMatch(/^x{6000}\n.*left out\]\nx{6000}$/);
    expect((await call('picture')).content).toBe('[image/png is not text, and is left out]\n{"width":1}');
    await call('turn');
    expect(await call('about')).toEqual(failure(/no longer read-only/));
    await servers.close();
    expect(isRunning(pid)).toBe(false);
  },
);

test.each(generations)(
  'a program of $revision that dies or floods is a failed call, and the next call starts it again',
  async ({ file }) => {
    const { call, about, warnings } = open({ ...local, args: [file] });
    const { pid } = await about();
    expect(await call('die')).toEqual(failure(/exit code 3 \(Error: out of luck\).*may have taken effect/));
    expect(warnings).toHaveLength(1);
    expect((await about()).pid).not.toBe(pid);
    expect(await call('repeat', { times: 11_000_000 })).toEqual(failure(/limit of 10 MB/));
  },
);

test.each(generations)(
  'a cancelled call leaves a program of $revision alone; one that hangs gets it replaced',
  async ({ file }) => {
    const { call, about } = open({ ...local, args: [file], timeoutSeconds: 3 });
    const { pid } = await about();
    const cancel = new AbortController();
    const cancelled = call('hang', {}, cancel.signal).catch((error) => error);
    await about();
    cancel.abort('cancelled');
    expect(await cancelled).toBe('cancelled');
    expect((await about()).pid).toBe(pid);

    expect(await call('hang')).toEqual(failure(/no answer in 3 s/));
    expect((await about()).pid).not.toBe(pid);
    await until(() => !isRunning(pid));
  },
);

test('a frozen program behind a wrapper ends when its executor is killed', async () => {
  const folder = temporaryFolder();
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const mark = join(folder, 'pid');
  const config = mcpServersSchema.parse({
    s: { command: 'sh', args: ['-c', '"$0" "$1"; true', process.execPath, SERVER] },
  });
  const contents = `import { McpServers } from './servers.ts';
    const servers = new McpServers(${JSON.stringify(config)}, process.env, console.error);
    const tool = (await servers.list('s')).find(({ name }) => name === 's__freeze');
    await servers.call(tool, ${JSON.stringify({ mark })}, new AbortController().signal);`;
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: import.meta.dirname },
    external: ['@modelcontextprotocol/client', 'zod'],
    bundle: true,
    platform: 'node',
    format: 'esm',
    write: false,
  });
  const executor = new Started(
    spawn(process.execPath, ['--input-type=module'], { cwd: import.meta.dirname }),
  );
  executor.child.stdin.end(outputFiles[0].text);
  const pid = await until(() => existsSync(mark) && readFileSync(mark, 'utf8'));
  expect(isRunning(pid)).toBe(true);
  await executor.stop('SIGKILL');
  await until(() => !isRunning(pid), 30_000);
});

test('a server over HTTP gets its headers, may be trusted, and is found again after a restart', async () => {
  const port = await freePort();
  const server = await listen(port);
  const { servers, call, about } = open({ ...remote(port), type: 'http', trusted: true });
  expect((await servers.list('s')).at(-1).impact).toEqual({
    kind: 'command',
    reversible: false,
    bounded: true,
    idempotent: false,
  });
  expect(await call('repeat', { times: 11_000_000 })).toEqual(failure(/limit of 10 MB/));
  expect((await open({ ...remote(port, 'sse'), type: 'sse' }).about()).pid).toBe(server.child.pid);
  await expect(open(remote(port, 'mcp', '${WRONG}')).servers.list('s')).rejects.toThrow(
    'The MCP server s cannot be reached: HTTP 401: Unknown: Bearer ${WRONG}.',
  );

  expect(await call('die')).toEqual(failure(/^The MCP server s failed: (?!it gave no answer)/));
  await server.exited;
  expect(await call('about')).toEqual(failure(/cannot be reached.*ECONNREFUSED/));
  const again = await listen(port);
  expect((await about()).pid).toBe(again.child.pid);
});

test('an old program that would end on server/discover is used', async () => {
  const { about, warnings } = open({ ...local, env: { STRICT: 1 } });
  expect((await about()).env.STRICT).toBe('1');
  expect(warnings).toEqual([]);
});

test('calls that arrive together share one program of 2026-07-28', async () => {
  const { about, warnings } = open({ ...local, args: [SERVER_2026] });
  const [first, second] = await Promise.all([about(), about()]);
  expect(first.pid).toBe(second.pid);
  expect(warnings).toEqual([]);
});

test('a server of 2026-07-28 over HTTP gets its headers, is held to the limits, and may change its tools', async () => {
  const port = await freePort();
  const server = await listen(port, SERVER_2026);
  const { call, about } = open(remote(port));
  expect(await call('region', { region: 'north' })).toEqual({ ok: true, content: 'north' });
  expect(await call('repeat', { times: 11_000_000 })).toEqual(failure(/limit of 10 MB/));
  expect(await open({ ...remote(port), timeoutSeconds: 1 }).call('hang')).toEqual(
    failure(/no answer in 1 s/),
  );
  await expect(open(remote(port, 'mcp', '${WRONG}')).servers.list('s')).rejects.toThrow(
    'HTTP 401: Unknown: Bearer ${WRONG}.',
  );
  await call('turn');
  expect(await call('about')).toEqual(failure(/no longer read-only/));

  expect(await call('die')).toEqual(failure(/^The MCP server s failed: (?!it gave no answer)/));
  await server.exited;
  expect(await call('about')).toEqual(failure(/cannot be reached.*ECONNREFUSED/));
  const again = await listen(port, SERVER_2026);
  expect((await about()).pid).toBe(again.child.pid);
});

test('a server over HTTP that comes back on 2026-07-28 is found again', async () => {
  const port = await freePort();
  const old = await listen(port);
  const { about } = open(remote(port));
  expect((await about()).pid).toBe(old.child.pid);
  await old.stop();
  const upgraded = await listen(port, SERVER_2026);
  expect((await about()).pid).toBe(upgraded.child.pid);
});

test.each([
  [{ command: 'no-such-program' }, /exit code 127 .*no-such-program.*not found/],
  [{ command: 'node', args: ['no-such-file.js'] }, /Cannot find module/],
  [{ ...local, cwd: join(import.meta.dirname, 'gone') }, /gone, is not a folder/],
  [{ ...local, env: { KEY: '${UNSET}' } }, /UNSET is not set/],
  [{ ...local, env: { KEY: '${OPENAI_API_KEY}' } }, /model key/],
  [{ url: '${TOKEN}' }, /not a valid http or https URL/],
])('a server that cannot start is explained in a line: %j', async (config, why) => {
  const { message } = await open(config)
    .servers.list('s')
    .catch((error) => error);
  expect(message).toMatch(/^The MCP server s cannot be reached: .*$/);
  expect(message).toMatch(why);
});
