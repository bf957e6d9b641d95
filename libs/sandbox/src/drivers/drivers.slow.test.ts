import { fork, spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { ensureProgram, findExecutable, listenOnLoopback } from '@crewline/programs';
import { build } from 'esbuild';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';

// Each driver runs in an executor process of its own, which can be another user's and can be killed.
const EXECUTOR = `
import { createSandbox } from '../index.ts';
const sandbox = createSandbox(JSON.parse(process.argv[2]));
const cancels = new Map();
process.on('disconnect', () => sandbox.close());
process.on('message', async ({ id, command }) => {
  if (!command) return cancels.get(id).abort();
  cancels.set(id, new AbortController());
  await sandbox.adopt(command.folder);
  const result = await sandbox.run({ ...command, signal: cancels.get(id).signal }).catch((error) => ({ error: error.message }));
  process.send({ id, result, peakBytes: process.resourceUsage().maxRSS * 1024 });
});`;

const MIB = 1024 ** 2;
const isRoot = process.getuid() === 0;
const ordinary = isRoot ? { uid: 60998, gid: 60998 } : {};
const modules = resolve(import.meta.dirname, '../../../../node_modules');
const canBeOrdinary =
  spawnSync(process.execPath, ['-e', 'fs.readdirSync(process.argv[1])', modules], ordinary).status === 0;
const hasSocat = Boolean(findExecutable('socat', process.env.PATH));

const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'drivers-')));
const limits = { memoryBytes: 600 * MIB, fileBytes: 8 * MIB, temporaryBytes: 16 * MIB, processes: 200 };

const hits = { allowed: 0, other: 0 };
const servers = Object.keys(hits).map((name) =>
  createServer((_, response) => response.end(`${name} ${++hits[name]}`)),
);
let allowedPort, otherPort;

const noUser = !canBeOrdinary && 'an ordinary user cannot read this checkout';
const bubblewrap = [
  ['bubblewrap as root', { driver: 'bubblewrap', user: {}, obstacle: !isRoot && 'needs root' }],
  ['bubblewrap as an ordinary user', { driver: 'bubblewrap', user: ordinary, obstacle: noUser }],
];
const isolating = [
  ...bubblewrap,
  [
    'sandbox-runtime',
    { driver: 'sandbox-runtime', user: ordinary, obstacle: noUser || (!hasSocat && 'needs socat') },
  ],
];
const bare = ['no sandbox', { driver: 'none', user: {}, obstacle: false }];
const executors = new Map();

function executorFor(setUp, { skip }) {
  skip(process.platform !== 'linux', 'looks for processes in /proc');
  skip(Boolean(setUp.obstacle), setUp.obstacle);
  if (!executors.has(setUp)) executors.set(setUp, startExecutor(setUp.driver, setUp.user));
  return executors.get(setUp);
}

beforeAll(async () => {
  fs.chmodSync(root, 0o755);
  [allowedPort, otherPort] = await Promise.all(servers.map(listenOnLoopback));
  if (process.platform === 'linux')
    fs.copyFileSync((await ensureProgram('bubblewrap')).path, join(root, 'bwrap'));
  await build({
    stdin: { contents: EXECUTOR, resolveDir: import.meta.dirname },
    outfile: join(root, 'executor.mjs'),
    bundle: true,
    platform: 'node',
    target: 'node20',
    format: 'esm',
    banner: { js: "import { createRequire as _r } from 'node:module'; const require = _r(import.meta.url);" },
  });
});

afterAll(async () => {
  for (const { child } of [...executors.values()].filter((executor) => executor.child.connected)) {
    child.disconnect();
    await once(child, 'exit');
  }
  for (const server of servers) server.close();
  fs.rmSync(root, { recursive: true, force: true });
});

function startExecutor(driver, user) {
  // Like root's home, this is closed to everyone else, and holds the data folder and a .env file.
  const home = fs.mkdtempSync(join(root, 'home-'));
  const folder = join(home, 'data/job/workspace');
  for (const path of [folder, join(home, 'data/other'), join(home, 'tmp')])
    fs.mkdirSync(path, { recursive: true });
  for (const path of ['.env', 'data/other/code.js']) fs.writeFileSync(join(home, path), 'top-secret');
  if (user.uid) spawnSync('chown', ['-R', `${user.uid}:${user.gid}`, home]);

  const options = { driver, network: [`127.0.0.1:${allowedPort}`], hidden: [home], limits };
  const child = fork(join(root, 'executor.mjs'), [JSON.stringify(options)], {
    ...user,
    cwd: home,
    execArgv: [],
    env: {
      HOME: home,
      TMPDIR: join(home, 'tmp'),
      PATH: root + (hasSocat ? linkSocat(home) : ''),
      NODE_PATH: modules,
      OPENAI_API_KEY: 'top-secret',
    },
  });
  const waiting = new Map();
  const executor = { home, folder, child, peakBytes: 0, run };
  child.on('message', ({ id, result, peakBytes }) => {
    executor.peakBytes = peakBytes;
    waiting.get(id)(result);
  });
  function run(command, rest = {}) {
    const id = randomUUID();
    child.send({
      id,
      command: { command, folder, cacheFolder: join(home, 'data/job/cache'), timeoutMs: 60_000, ...rest },
    });
    return Object.assign(new Promise((done) => waiting.set(id, done)), { cancel: () => child.send({ id }) });
  }
  return executor;
}

/** Keeps the executor's PATH free of package managers, which take a second to question. */
function linkSocat(home) {
  fs.mkdirSync(join(home, 'bin'));
  fs.symlinkSync(findExecutable('socat', process.env.PATH), join(home, 'bin/socat'));
  return `:${join(home, 'bin')}`;
}

/** A background process that only this test has, found from outside by its unique argument. */
function sleeper({ driver }) {
  const seconds = `9999.${Math.random().toString().slice(2)}`;
  const isAlive = () =>
    fs.readdirSync('/proc').some((pid) => {
      try {
        return fs.readFileSync(`/proc/${pid}/cmdline`, 'utf8') === `sleep\0${seconds}\0`;
      } catch {
        return false;
      }
    });
  return { command: `(${driver === 'none' ? '' : 'setsid '}sleep ${seconds} &)`, isAlive };
}

const eventually = (probe) => expect.poll(probe, { timeout: 30_000, interval: 20 });

/** Prints the status and body that the proxy gives for a plain request to a port. */
const viaProxy = (port) =>
  `node -e "http.get({ port: new URL(process.env.HTTP_PROXY).port, host: '127.0.0.1', path: 'http://127.0.0.1:${port}/' }, (r) => { console.log(r.statusCode); r.pipe(process.stdout); })"`;

describe.for([...isolating, bare])('with %s, a command', ([, setUp]) => {
  it('works in its folder, reads no input, and has both streams in order', async (context) => {
    const executor = executorFor(setUp, context);
    const result = await executor.run(
      'echo 1; echo 2 >&2; cat; echo 3 >/dev/stderr; echo made >file; exit 3',
    );
    expect(result).toEqual({ ending: 'exited', exitCode: 3, output: '1\n2\n3\n', blockedHosts: [] });
    expect(fs.readFileSync(join(executor.folder, 'file'), 'utf8')).toBe('made\n');
  });

  it("inherits nothing of the executor's environment, and fails if a signal ends it", async (context) => {
    const executor = executorFor(setUp, context);
    const result = await executor.run('env; kill -TERM $$', { env: { GIVEN: 'yes' } });
    expect(result.output).toContain('GIVEN=yes');
    expect(result.output).not.toContain('top-secret');
    expect(result.exitCode).toBe(143);
  });

  it('can use a server that it starts, which ends with it', async (context) => {
    const executor = executorFor(setUp, context);
    const { command, isAlive } = sleeper(setUp);
    const server = `node -e "http.createServer((_, r) => r.end('up')).listen(0, '127.0.0.1', function () { console.log(this.address().port) })"`;
    const client = `node -e "fetch('http://127.0.0.1:$port').then((r) => r.text()).then(console.log)"`;
    const result = await executor.run(`${command}; read port < <(${server}); ${client}`);
    expect(result).toMatchObject({ exitCode: 0, output: 'up\n' });
    await eventually(isAlive).toBe(false);
  });

  it('ends with all its processes on a cancel', async (context) => {
    const executor = executorFor(setUp, context);
    const { command, isAlive } = sleeper(setUp);
    const running = executor.run(`trap '' TERM INT; echo begun; ${command}; sleep 999`);
    await eventually(isAlive).toBe(true);
    running.cancel();
    expect(await running).toMatchObject({ ending: 'aborted', exitCode: null, output: 'begun\n' });
    await eventually(isAlive).toBe(false);
  });

  it('ends at its time limit', async (context) => {
    const executor = executorFor(setUp, context);
    expect(await executor.run('sleep 999', { timeoutMs: 50 })).toMatchObject({
      ending: 'timed_out',
      exitCode: null,
    });
  });
});

describe.for(isolating)('with %s, a confined command', ([, setUp]) => {
  it('is not root, sees no other job, home or .env, and cannot write outside', async (context) => {
    const executor = executorFor(setUp, context);
    const { home } = executor;
    const secrets = `${home}/.env ${home}/data/other/code.js ../../other/code.js ../../../.env`;
    const { output } = await executor.run(
      `id -u; cat ${secrets} /proc/*/environ 2>/dev/null; touch ${home}/planted ../planted 2>/dev/null; test -w /usr/bin || echo read-only`,
    );
    expect(output).toMatch(/^[1-9]\d*\n.*read-only/s);
    expect(output).not.toContain('top-secret');
    expect([`${home}/planted`, `${home}/data/job/planted`].filter(fs.existsSync)).toEqual([]);
  });

  it("reaches an allowed host by the proxy, and none of the machine's other ports", async (context) => {
    const executor = executorFor(setUp, context);
    const direct = `node -e "net.connect(${otherPort}, '127.0.0.1', () => process.exit()).on('error', (e) => console.log(e.code))"`;
    const result = await executor.run(`${viaProxy(allowedPort)}; echo; ${viaProxy(otherPort)}; ${direct}`);
    expect(result.output).toMatch(/^200\nallowed \d\n403\nBlocked by the sandbox\nECONNREFUSED\n$/);
    expect(result.blockedHosts).toEqual([`127.0.0.1:${otherPort}`]);
    expect(hits.other).toBe(0);
  });

  it('is held to its limits on file size, memory and processes', async (context) => {
    const executor = executorFor(setUp, context);
    const allocate = `node -e "try { Buffer.allocUnsafe(${700 * MIB}) } catch { console.log('no memory') }"`;
    const forks = `sh -c 'i=0; while [ $i -lt 250 ]; do sleep 99 & i=$((i+1)); done; echo all started'`;
    const { output } = await executor.run(`head -c ${9 * MIB} /dev/zero >big; ${allocate}; ${forks}`);
    expect(fs.statSync(join(executor.folder, 'big')).size).toBe(limits.fileBytes);
    expect(output).toContain('no memory');
    expect(output).toMatch(/fork/);
    expect(output).not.toMatch(/^all started/m);
  });
});

describe.for(bubblewrap)('with %s, a watched command', ([, setUp]) => {
  it("does not use up another command's processes", async (context) => {
    const executor = executorFor(setUp, context);
    const crowd = (mine, other) =>
      executor.run(
        `for _ in {1..120}; do sleep 99 & done; touch ${mine}; until [ -e ${other} ]; do sleep 0.05; done`,
      );
    const results = await Promise.all([crowd('a', 'b'), crowd('b', 'a')]);
    expect(results).toMatchObject([
      { exitCode: 0, output: '' },
      { exitCode: 0, output: '' },
    ]);
  });

  it('is stopped when its processes together use too much memory', async (context) => {
    const executor = executorFor(setUp, context);
    const hog = `node -e "globalThis.kept = Buffer.alloc(${330 * MIB}, 1); setInterval(() => {}, 999)"`;
    const result = await executor.run(
      `head -c ${7 * MIB} /dev/zero | tee /tmp/{a,b,c} >/dev/null; ${hog} & ${hog}`,
    );
    expect(result.output).toContain('No space left');
    expect(result.output).toContain('[Stopped. The command used more than 600 MB of memory.]');
    expect(result.exitCode).toBe(137);
  });
});

describe.for([bubblewrap[isRoot ? 0 : 1]])('with %s, a noisy command', ([, setUp]) => {
  it("prints 1 GB and leaves the executor's memory flat", async (context) => {
    const executor = executorFor(setUp, context);
    await executor.run('true');
    const before = executor.peakBytes;
    const { output } = await executor.run(
      'echo first; yes a line of output | head -c 1000000000; echo; echo last',
    );
    expect(output).toMatch(/^first\n.*Most of 1,000,000,012 bytes left out.*\nlast\n$/s);
    expect(executor.peakBytes - before).toBeLessThan(64 * MIB);
  });
});

describe.for([...isolating, bare])('with %s, the last command', ([, setUp]) => {
  it('ends with all its processes when the executor is killed', async (context) => {
    const executor = executorFor(setUp, context);
    const { command, isAlive } = sleeper(setUp);
    void executor.run(`${command}; sleep 999`);
    await eventually(isAlive).toBe(true);
    executor.child.kill('SIGKILL');
    await once(executor.child, 'exit');
    await expect.poll(isAlive, { timeout: 30_000 }).toBe(false);
  });
});

it.for(bubblewrap)(
  '%s leaves no sandbox when the executor is killed during its mounts',
  async ([, setUp], context) => {
    const executor = executorFor({ ...setUp }, context);
    await executor.run('true');
    const read = (pid, name) => {
      try {
        return fs.readFileSync(`/proc/${pid}/task/${pid}/${name}`, 'utf8').trim();
      } catch {
        return '';
      }
    };
    const sandboxOf = (pid) =>
      read(pid, 'children')
        .split(' ')
        .find((child) => read(child, 'comm') === 'bwrap');
    void executor.run('sleep 999');
    // The mounts take milliseconds, so a timer would come too late.
    let init;
    for (const deadline = Date.now() + 60_000; !init && Date.now() < deadline;)
      init = sandboxOf(sandboxOf(executor.child.pid));
    executor.child.kill('SIGKILL');
    await once(executor.child, 'exit');
    expect(init).toBeDefined();
    await expect.poll(() => read(init, 'cmdline'), { timeout: 20_000 }).toBe('');
  },
);
