import { findExecutable } from '@crewline/programs';
import { createRequire } from 'node:module';
import { homedir, tmpdir } from 'node:os';
import { pathToFileURL } from 'node:url';
import type { SandboxRuntimeConfig } from '@anthropic-ai/sandbox-runtime';
import { SetupError, shellQuote } from '@crewline/contracts';
import { ensureProgram, listenOnLoopback } from '@crewline/programs';
import type { Machine } from '../machine/machine.ts';
import { realPath } from '../paths.ts';
import { isRoot } from '../sandbox-user.ts';
import { linkPackages, realPlaces } from './bare.ts';
import { shellLine, type DriverFactory } from './driver.ts';
import { SYSTEM_FOLDERS, systemSettings } from './mounts.ts';

/**
 * The library keeps one network policy for each process, so each command gets a process of its own. The
 * package's `srt` program would do, but it reports a command that SIGTERM ended as a success.
 */
const RUNNER = `
import { spawn } from 'node:child_process';
import { constants } from 'node:os';
const [library, settings, line] = process.argv.slice(1);
const { SandboxManager } = await import(library);
await SandboxManager.initialize(JSON.parse(settings));
spawn(await SandboxManager.wrapWithSandbox(line), { shell: true, stdio: 'inherit' })
  .on('exit', (code, signal) => process.exit(code ?? 128 + constants.signals[signal]));
`;

/** On Linux the library starts its relay to the proxy in the background, and does not wait for it. */
const AWAIT_RELAY = `until (: <>"/dev/tcp/127.0.0.1/\${HTTP_PROXY##*:}") 2>/dev/null; do
  [ $SECONDS -lt 20 ] || { echo "socat did not start"; exit 126; }
  sleep 0.01
done`;

const PERSONAL_ON_MACOS = ['/Users', '/Volumes', '/tmp', '/var/tmp', '/var/folders', '/var/root'];

export const sandboxRuntimeDriver: DriverFactory = async (machine) => {
  const isLinux = process.platform === 'linux';
  if (!isLinux && process.platform !== 'darwin') {
    throw new SetupError('There is no sandbox for this system. On Windows, run Crewline inside WSL 2.');
  }
  if (isRoot()) {
    throw new SetupError(
      'sandbox-runtime would run commands as root. Start Crewline as an ordinary user, or on Linux set CREWLINE_SANDBOX=bubblewrap.',
    );
  }
  const library = pathToFileURL(createRequire(import.meta.url).resolve('@anthropic-ai/sandbox-runtime')).href;
  const linux = isLinux ? await linuxSetUp(machine) : undefined;
  await linkPackages(machine);
  const denied = linux
    ? ['/']
    : [...PERSONAL_ON_MACOS, homedir(), tmpdir()].flatMap((path) => realPath(path) ?? []);
  const readable = [
    ...(linux?.readable ?? []),
    ...machine.readable,
    machine.kitFolder,
    ...Object.values(machine.packages),
  ];
  const { fileBytes, memoryBytes, processes } = machine.limits;
  // macOS refuses some of these, and a limit above the user's own is refused everywhere.
  const limits = [`-f ${fileBytes / 1024}`, `-d ${memoryBytes / 1024}`, `-u ${processes}`, '-c 0'].map(
    (limit) => `ulimit ${limit} 2>/dev/null`,
  );

  return {
    remedy: linux
      ? 'Set CREWLINE_SANDBOX=bubblewrap.'
      : 'Check that /usr/bin/sandbox-exec works; it does not inside another sandbox.',
    async launch(request) {
      const places = await realPlaces(machine, request);
      const proxyPort = await listenOnLoopback(request.proxy);
      const writable = [request.folder, places.cache, places.home, places.temporary, places.drop];
      const tools = request.tools ? [request.tools.folder] : [];
      if (request.tools?.isWritable) writable.push(...tools);
      const settings: SandboxRuntimeConfig = {
        ...linux?.settings,
        network: {
          allowedDomains: [],
          deniedDomains: [],
          httpProxyPort: proxyPort,
          allowLocalBinding: true,
          allowUnixSockets: writable,
          // Linux cannot filter sockets by path, but there no other socket is in sight.
          allowAllUnixSockets: isLinux,
        },
        filesystem: {
          denyRead: [...denied, ...machine.hidden],
          allowRead: [...readable, ...tools, ...writable],
          allowWrite: writable,
          denyWrite: [],
        },
      };
      const line = [
        ...limits,
        ...(linux ? [AWAIT_RELAY] : []),
        // The library's SOCKS proxy allows nothing, and some clients prefer it when it is named.
        'unset ALL_PROXY all_proxy',
        `export TMPDIR=${shellQuote(places.temporary)}`,
        `exec ${shellLine(machine, request.folder, request.cwd).map(shellQuote).join(' ')}`,
      ].join('; ');
      const runner = [
        process.execPath,
        '--input-type=module',
        '-e',
        RUNNER,
        library,
        JSON.stringify(settings),
        line,
      ];
      const env = { ...linux?.env, ...request.variables(places), ...request.commandVariable };
      // The library plants guard files in its current folder, so that is never the workspace.
      return { commandLine: runner, env, cwd: machine.kitFolder };
    },
  };
};

async function linuxSetUp({ environment }: Machine) {
  const socat = findExecutable('socat', environment.PATH);
  const socatPath = socat && realPath(socat);
  if (!socatPath) {
    throw new SetupError(
      'On Linux sandbox-runtime needs socat. Install it, or set CREWLINE_SANDBOX=bubblewrap.',
    );
  }
  const bwrap = await ensureProgram('bubblewrap');
  const names = ['/etc/passwd', '/etc/group', '/etc/hosts'];
  return {
    env: bwrap.env,
    readable: [...SYSTEM_FOLDERS, ...systemSettings(), ...names, socatPath].filter((path) => realPath(path)),
    // ripgrep would only search the current folder, which is read-only, for files to protect.
    settings: { bwrapPath: bwrap.path, socatPath, ripgrep: { command: 'true' } },
  };
}
