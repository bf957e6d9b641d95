import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { SetupError } from '@crewline/contracts';
import { describe, expect, it, onTestFinished } from 'vitest';
import { prepareLocalModel } from './index.ts';
import { testMachine } from './test-machine.ts';

/** A GGUF header with one tensor, followed by filler. */
function ggufFile({ billions = 0, window = 262_144, template = '{% if tools %}{% endif %}' } = {}) {
  const u32 = (value) => Buffer.from(new Uint32Array([value]).buffer);
  const u64 = (value) => Buffer.concat([u32(value), u32(0)]);
  const text = (value) => Buffer.concat([u64(value.length), Buffer.from(value)]);
  const fields = [
    [text('general.architecture'), u32(8), text('llama')],
    [text('llama.context_length'), u32(4), u32(window)],
    [text('tokenizer.chat_template'), u32(8), text(template)],
  ];
  return Buffer.concat([
    Buffer.from('GGUF'),
    u32(3),
    u64(1),
    u64(fields.length),
    ...fields.flat(),
    Buffer.concat([text('weights'), u32(2), u64(1e9), u64(billions), u32(0), u64(0)]),
    randomBytes(200_000),
  ]);
}

/** Serves the repository acme/tiny as the hub does. `send` writes the body of a download. */
async function startHub(files) {
  const hub = { url: '', ranges: [], send: (response, bytes) => response.end(bytes) };
  const server = createServer((request, response) => {
    if (request.url.startsWith('/api/models/acme/tiny/tree/main')) {
      const entries = Object.entries(files).map(([path, bytes]) => {
        const oid = createHash('sha256').update(bytes).digest('hex');
        return { type: 'file', path, size: bytes.length, lfs: { oid } };
      });
      return response.end(JSON.stringify(entries));
    }
    const bytes = files[request.url.replace('/acme/tiny/resolve/main/', '')];
    if (!bytes) return response.writeHead(401).end();
    const [from = 0, to = bytes.length - 1] = request.headers.range?.match(/\d+/g).map(Number) ?? [];
    response.writeHead(206, { etag: '"1"', 'content-range': `bytes ${from}-${to}/${bytes.length}` });
    if (to === 0) return response.end(bytes.subarray(0, 1));
    hub.ranges.push(from);
    return hub.send(response, bytes.subarray(from, to + 1));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  hub.url = `http://127.0.0.1:${server.address().port}`;
  return hub;
}

function machineWithServer() {
  const machine = testMachine();
  machine.install('llama-server', 'echo "version: 1" >&2');
  return machine;
}

const prepare = (model, hub, options) => prepareLocalModel({ model, hub, onProgress: () => {}, ...options });
const fileOf = (model) => model.args(1)[1];

describe('a model from a file', () => {
  it.each([
    [{ billions: 14 }, 16_384, 'native', 'default'],
    [{ billions: 14, window: 8192, template: '{{ messages }}' }, 8192, 'text', 'default'],
    [{ billions: 3 }, 16_384, 'plain', 'quick'],
  ])(
    'with the header %j gets its window, on loopback',
    async (header, contextTokens, toolCalls, pipeline) => {
      using machine = machineWithServer();
      const file = join(machine.folder, 'my, model.gguf');
      writeFileSync(file, ggufFile(header));
      // The header must fit the file's size. A hole takes no room.
      truncateSync(file, 2e9);
      const model = await prepare(file);
      expect(model).toMatchObject({ name: 'my-model', contextTokens, toolCalls, pipeline });
      expect(model.args(8123).join(' ')).toContain(
        `--host 127.0.0.1 --port 8123 --ctx-size ${contextTokens}`,
      );
    },
  );

  it('is refused if it is not GGUF', async () => {
    using machine = machineWithServer();
    writeFileSync(join(machine.folder, 'page.gguf'), '<html>Not found</html>');
    await expect(prepare(join(machine.folder, 'page.gguf'))).rejects.toThrow(
      /cannot be read as a GGUF model/,
    );
  });
});

describe('a model from the hub', () => {
  it('is downloaded once, with progress', async () => {
    using _machine = machineWithServer();
    const wanted = ggufFile();
    const hub = await startHub({
      'mmproj-Q4_K_M.gguf': ggufFile(),
      't-Q8_0.gguf': ggufFile(),
      'tiny-Q4_K_M.gguf': wanted,
    });
    const lines = [];
    const model = await prepare('acme/tiny', hub, { onProgress: (line) => lines.push(line) });
    expect(readFileSync(fileOf(model)).equals(wanted)).toBe(true);
    expect([lines[0], lines.at(-1)]).toEqual([
      expect.stringContaining(' 0% of'),
      expect.stringContaining('100% of'),
    ]);
    expect(fileOf(await prepare('acme/tiny:q4_k_m', hub))).toBe(fileOf(model));
    expect(hub.ranges).toEqual([0]);
  });

  it('comes whole, in all its shards, to callers that run at once', async () => {
    using _machine = machineWithServer();
    const second = ggufFile();
    const hub = await startHub({
      'big/t-Q8_0-00001-of-00002.gguf': ggufFile(),
      'big/t-Q8_0-00002-of-00002.gguf': second,
    });
    for (const model of await Promise.all([1, 2, 3].map(() => prepare('acme/tiny:Q8_0', hub)))) {
      expect(fileOf(model)).toMatch(/00001-of-00002\.gguf$/);
      expect(readFileSync(join(dirname(fileOf(model)), 't-Q8_0-00002-of-00002.gguf')).equals(second)).toBe(
        true,
      );
    }
  });

  it.each(['cancelled', 'cut off'])('goes on from where it was %s', async (how) => {
    using _machine = machineWithServer();
    const bytes = ggufFile();
    const hub = await startHub({ 'tiny.gguf': bytes });
    const { send } = hub;
    const cancel = new AbortController();
    let stop = () => cancel.abort();
    hub.send = (response, body) => {
      response.write(body.subarray(0, body.length / 2));
      if (how === 'cut off') stop = () => response.destroy();
    };
    const onProgress = (line) => line.includes(' 0%') || stop();
    await expect(prepare('acme/tiny', hub, { onProgress, signal: cancel.signal })).rejects.toThrow(
      how === 'cancelled' ? /aborted/ : /Run the command again/,
    );
    hub.send = send;
    expect(readFileSync(fileOf(await prepare('acme/tiny', hub))).equals(bytes)).toBe(true);
    expect(hub.ranges[1]).toBeGreaterThan(0);
  });

  it('is discarded if it arrives damaged', async () => {
    using _machine = machineWithServer();
    const hub = await startHub({ 'tiny.gguf': ggufFile() });
    const { send } = hub;
    hub.send = (response) => response.end(ggufFile());
    await expect(prepare('acme/tiny', hub)).rejects.toThrow(/damaged/);
    hub.send = send;
    expect((await prepare('acme/tiny', hub)).name).toBe('tiny');
  });

  it.each([
    ['acme/tiny:Q2_K', /with one of Q8_0/],
    ['acme/other', /HTTP 401.*HF_TOKEN/],
    ['models/missing.gguf', /is not a file/],
    ['../..', /is not a file/],
  ])('%s gets a remedy', async (model, message) => {
    using _machine = machineWithServer();
    const error = await prepare(model, await startHub({ 'tiny-Q8_0.gguf': ggufFile() })).catch(
      (failure) => failure,
    );
    expect(error).toBeInstanceOf(SetupError);
    expect(error.message).toMatch(message);
  });
});
