import { listenOnLoopback } from '@crewline/programs';
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { describe, expect, it, onTestFinished } from 'vitest';
import { createAllowList } from './allow-list.ts';
import { Proxy } from './proxy.ts';

async function serve(answer) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    requests.push(`${incoming.method} ${incoming.url} ${await text(incoming)}`.trim());
    answer(response);
  });
  onTestFinished(() => server.close().closeAllConnections());
  const port = await listenOnLoopback(server);
  return { port, host: `127.0.0.1:${port}`, requests };
}

async function startProxy(network, { registries = [], environment = {} } = {}) {
  const proxy = new Proxy(createAllowList(network, registries, environment), environment);
  onTestFinished(() => proxy.close());
  const port = await listenOnLoopback(proxy.server);
  return {
    port,
    blocked: () => [...proxy.blockedHosts],
    async send(url, body) {
      const method = body ? 'POST' : 'GET';
      const [response] = await once(
        request({ host: '127.0.0.1', port, path: url, method }).end(body),
        'response',
      );
      return `${response.statusCode} ${await text(response)}`.trim();
    },
    /** Asks for a tunnel and, without waiting, for a page through it. */
    tunnel(authority) {
      const socket = connect(port, '127.0.0.1');
      socket.write(`CONNECT ${authority} HTTP/1.1\r\nHost: x\r\n\r\nGET /inner HTTP/1.0\r\n\r\n`);
      return text(socket);
    },
  };
}

const hello = (response) => response.end('hello');

describe('the proxy', () => {
  it('carries plain requests and tunnels to an allowed host', async () => {
    const site = await serve(hello);
    const proxy = await startProxy([site.host]);
    expect(await proxy.send(`http://${site.host}/a?b=c`, 'body')).toBe('200 hello');
    expect(await proxy.tunnel(site.host)).toMatch(/^HTTP\/1.1 200 Connected.*hello$/s);
    expect(site.requests).toEqual(['POST /a?b=c body', 'GET /inner']);
    expect(proxy.blocked()).toEqual([]);
  });

  it('refuses another port of that host, however the address is dressed up', async () => {
    const [site, other] = [await serve(hello), await serve(hello)];
    const proxy = await startProxy([site.host, '127.0.0.1']);
    expect(await proxy.send(`http://${other.host}/`)).toMatch(/^403/);
    expect(await proxy.send(`http://${site.host}@${other.host}/`)).toMatch(/^403/);
    expect(await proxy.tunnel(other.host)).toMatch(/^HTTP\/1.1 403/);
    expect(other.requests).toEqual([]);
    expect(proxy.blocked()).toEqual([other.host]);
  });

  it('does not let a wildcard lead back to this machine', async () => {
    const site = await serve(hello);
    const proxy = await startProxy([`*:${site.port}`]);
    for (const host of ['127.0.0.1', 'localhost', '[::ffff:127.0.0.1]']) {
      expect(await proxy.send(`http://${host}:${site.port}/`)).toMatch(/^403/);
    }
    expect(site.requests).toEqual([]);
  });

  it('answers what is no proxy request, and outlives a host that hangs up', async () => {
    const site = await serve((response) => response.destroy());
    const proxy = await startProxy([site.host]);
    await expect(proxy.send(`http://${site.host}/`)).rejects.toThrow('socket hang up');
    expect(await proxy.send('/plain')).toMatch(/^400/);
    expect(await proxy.tunnel('[')).toMatch(/^HTTP\/1.1 400/);
  });

  it("goes through the machine's own proxy", async () => {
    const [allowed, refused] = [await serve(hello), await serve(hello)];
    const outer = await startProxy([allowed.host]);
    const environment = { HTTPS_PROXY: `http://127.0.0.1:${outer.port}` };
    const proxy = await startProxy([allowed.host, refused.host], { environment });
    expect(await proxy.send(`http://${allowed.host}/`)).toBe('200 hello');
    expect(await proxy.send(`http://${refused.host}/`)).toBe(
      "502 Unreachable: the machine's proxy answered 403",
    );
  });
});

describe('the allow list', () => {
  it('matches a wildcard by whole labels and on the web ports', async () => {
    const allows = createAllowList(['*.site.test', 'Exact.test'], [], {});
    const verdicts = [
      ['a.site.test', 443],
      ['exact.test', 80],
      ['asite.test', 443],
      ['a.exact.test', 443],
      ['exact.test', 22],
    ];
    expect(await Promise.all(verdicts.map(([host, port]) => allows({ host, port })))).toEqual([
      'matched',
      'named',
      'refused',
      'refused',
      'refused',
    ]);
  });

  it('follows a Maven repository to its store, once a command has used it', async () => {
    const store = await serve(hello);
    const index = await serve((response) =>
      response.writeHead(302, { location: `http://${store.host}/` }).end(),
    );
    const registries = [{ manager: 'maven', indexes: [`http://${index.host}/maven`], variables: {} }];
    const proxy = await startProxy('registries', { registries });
    expect(await proxy.send(`http://${store.host}/`)).toMatch(/^403/);
    expect(index.requests).toEqual([]);
    expect(await proxy.send(`http://${index.host}/maven/a.jar`)).toBe('302');
    expect(await proxy.send(`http://${store.host}/`)).toBe('200 hello');
  });

  it.for([
    ['pip', '/index/pip/', (url) => `<a href="${url}/pip-1.whl#sha256=0">pip</a>`],
    ['npm', '/index/npm/latest', (url) => JSON.stringify({ dist: { tarball: `${url}/npm.tgz` } })],
    ['cargo', '/index/config.json', (url) => JSON.stringify({ dl: `${url}/{crate}` })],
  ])('asks the %s index, once, where its files are', async ([manager, page, listing]) => {
    const [store, stranger] = [await serve(hello), await serve(hello)];
    const files = await serve((response) =>
      response.writeHead(302, { location: `http://${store.host}/` }).end(),
    );
    const index = await serve((response) => response.end(listing(`http://${files.host}`)));
    const registries = [{ manager, indexes: [`http://${index.host}/index`], variables: {} }];
    const proxy = await startProxy('registries', { registries });
    expect(await proxy.send(`http://${files.host}/`)).toBe('302');
    expect(await proxy.send(`http://${store.host}/`)).toBe('200 hello');
    expect(await proxy.send(`http://${stranger.host}/`)).toMatch(/^403/);
    expect(index.requests).toEqual([`GET ${String(page)}`]);
    expect(await (await startProxy('none', { registries })).send(`http://${index.host}/`)).toMatch(/^403/);
  });
});
