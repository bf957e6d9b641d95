import { SetupError } from '@crewline/contracts';
import { ensureProgram, findExecutable, type Program } from '@crewline/programs';
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { chmod, mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { Places } from '../command-environment.ts';
import { ask } from '../machine/ask.ts';
import type { Machine } from '../machine/machine.ts';
import { SYSTEM_PATH } from '../machine/toolchains.ts';
import { RELAY_PORT, relayPrefix } from '../network/relay.ts';
import { isRoot, sandboxUser, type CommandUser } from '../sandbox-user.ts';
import { shellLine, type DriverFactory, type LaunchRequest } from './driver.ts';
import { coverMounts, machineMounts, mountArguments, readOnly, type Mount } from './mounts.ts';

export const WORKSPACE = '/workspace';
const TOOLS = '/run/tools';
const PROXY_SOCKET = '/run/proxy.sock';

const places: Places = {
  home: '/home/sandbox',
  temporary: '/tmp',
  cache: '/cache',
  drop: '/run/screenshots',
  kit: '/run/crewline',
  proxyPort: RELAY_PORT,
};

const NAMESPACES = [
  '--unshare-pid',
  '--unshare-net',
  '--unshare-ipc',
  '--unshare-uts',
  '--unshare-cgroup-try',
];

const REMEDY =
  'bubblewrap needs user namespaces. On Ubuntu, run `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`; in Docker, add `--security-opt seccomp=unconfined --security-opt systempaths=unconfined` and use an ordinary user.';

export const bubblewrapDriver: DriverFactory = async (machine) => {
  const bwrap = await ensureProgram('bubblewrap');
  const { limits } = machine;
  // A user namespace that root makes would leave the command with root's files and no process limit.
  const privileges = isRoot()
    ? ['--cap-drop', 'ALL', '--cap-add', 'CAP_SETUID', '--cap-add', 'CAP_SETGID']
    : ['--unshare-user'];
  const options = [
    ...NAMESPACES,
    ...privileges,
    // It misses a death that comes while bubblewrap is still mounting. spawnProcessGroup covers that.
    '--die-with-parent',
    '--hostname',
    'sandbox',
    ...Object.keys(bwrap.env).flatMap((name) => ['--unsetenv', name]),
  ];
  const dropRoot = isRoot() ? await rootDropper() : undefined;
  const confinement = [
    // bubblewrap's own --new-session would take its init out of the process group that is killed.
    utilLinux('setsid'),
    utilLinux('prlimit'),
    `--data=${limits.memoryBytes}`,
    `--nproc=${limits.processes}`,
    `--fsize=${limits.fileBytes}`,
    '--core=0',
    ...relayPrefix(PROXY_SOCKET, findExecutable('perl', SYSTEM_PATH)),
  ];
  const empty = {
    file: await publicFile(machine.privateFolder, 'empty', ''),
    folder: join(machine.privateFolder, 'nothing'),
  };
  await mkdir(empty.folder);
  const mounts = await withKnownOptions(bwrap, commonMounts(machine, empty.file));

  return {
    remedy: REMEDY,
    memoryBytes,
    canHide: true,
    async launch(request) {
      const { user = sandboxUser, tools } = request;
      const proxySocket = join(request.scratchFolder, 'proxy');
      await once(request.proxy.listen(proxySocket), 'listening');
      await chmod(proxySocket, 0o666);
      const args = [
        ...options,
        ...(user.overridesModes ? ['--cap-add', 'CAP_DAC_OVERRIDE'] : []),
        ...mountArguments([
          ...mounts,
          ...(await generatedEtcFiles(machine, request)),
          readOnly(proxySocket, PROXY_SOCKET),
          { target: WORKSPACE, how: ['--bind', request.folder] },
          ...coverMounts({ source: request.folder, target: WORKSPACE }, request.hidden, empty),
          { target: places.cache, how: ['--bind', request.cacheFolder] },
          { target: places.drop, how: ['--bind', request.dropFolder] },
          ...(tools
            ? [{ target: TOOLS, how: [tools.isWritable ? '--bind' : '--ro-bind', tools.folder] }]
            : []),
        ]),
        ...['/', '/dev', ...(user.overridesModes ? ['/proc'] : [])].flatMap((folder) => [
          '--remount-ro',
          folder,
        ]),
        ...Object.entries(request.variables({ ...places, tools: tools && TOOLS })).flatMap((variable) => [
          '--setenv',
          ...variable,
        ]),
        '--',
        ...(dropRoot?.(user) ?? []),
        ...confinement,
        ...shellLine(machine, WORKSPACE, request.cwd),
      ];
      return {
        commandLine: [bwrap.path, ...args],
        env: { ...bwrap.env, ...request.commandVariable },
        cwd: '/',
      };
    },
  };
};

function utilLinux(name: string): string {
  const path = findExecutable(name, SYSTEM_PATH);
  if (!path) throw new SetupError(`The sandbox needs ${name}. Install your system's util-linux package.`);
  return path;
}

function becomeUser({ uid, gid, overridesModes }: CommandUser): string[] {
  const capabilities = overridesModes
    ? ['--inh-caps=-all,+dac_override', '--ambient-caps=+dac_override']
    : ['--inh-caps=-all'];
  return [`--reuid=${uid}`, `--regid=${gid}`, '--clear-groups', '--no-new-privs', ...capabilities];
}

async function rootDropper(): Promise<(user: CommandUser) => string[]> {
  // The kernel counts processes by user and user namespace. Where it grants one, no command uses up another's.
  const countApart = [utilLinux('unshare'), '--user', '--map-current-user'];
  const { ok } = await ask('setpriv', [...becomeUser(sandboxUser), ...countApart, 'true'], {
    PATH: SYSTEM_PATH,
  });
  const setpriv = utilLinux('setpriv');
  // A capability would not reach root's files from inside a user namespace.
  return (user) => [setpriv, ...becomeUser(user), ...(ok && !user.overridesModes ? countApart : [])];
}

async function publicFile(folder: string, name: string, content: string): Promise<string> {
  const path = join(folder, name);
  await writeFile(path, content);
  await chmod(path, 0o444);
  return path;
}

function generatedEtcFiles(machine: Machine, { user, scratchFolder }: LaunchRequest): Promise<Mount[]> {
  const { uid, gid } = user ?? { uid: process.getuid?.(), gid: process.getgid?.() };
  const etc = {
    passwd: `sandbox:x:${uid}:${gid}::${places.home}:${machine.shell}\n`,
    group: `sandbox:x:${gid}:\n`,
    hosts: '127.0.0.1 localhost sandbox\n::1 ip6-localhost\n',
  };
  return Promise.all(
    Object.entries(etc).map(async ([name, content]) =>
      readOnly(await publicFile(scratchFolder, name, content), `/etc/${name}`),
    ),
  );
}

/** Before 0.7, as on Ubuntu 22.04, bubblewrap cannot size a folder in memory. The kernel then allows each half of it. */
async function withKnownOptions({ path, env }: Program, mounts: Mount[]): Promise<Mount[]> {
  const { stdout } = await promisify(execFile)(path, ['--help'], { env });
  if (stdout.includes('--size')) return mounts;
  const isKept = (word: string, index: number, words: string[]) =>
    word !== '--size' && words[index - 1] !== '--size';
  return mounts.map((mount) => ({ ...mount, how: mount.how.filter(isKept) }));
}

function commonMounts(machine: Machine, emptyFile: string): Mount[] {
  const inMemory = ['--perms', '1777', '--size', String(machine.limits.temporaryBytes), '--tmpfs'];
  return [
    { target: '/proc', how: ['--proc'] },
    { target: '/dev', how: ['--dev'] },
    ...['/dev/shm', places.temporary, places.home].map((target) => ({ target, how: inMemory })),
    ...machineMounts(machine, emptyFile),
    readOnly(machine.kitFolder, places.kit),
    ...Object.entries(machine.packages).map(([name, folder]) =>
      readOnly(folder, join(places.kit, 'node_modules', name)),
    ),
  ];
}

/** The sandbox's own /proc lists exactly the command's processes. */
async function memoryBytes(pid: number): Promise<number> {
  const init = (await readFile(`/proc/${pid}/task/${pid}/children`, 'utf8')).trim();
  const root = `/proc/${init}/root`;
  // Until bubblewrap has changed the root, that /proc is the machine's.
  if (!existsSync(root + PROXY_SOCKET)) return 0;
  let kibibytes = 0;
  for (const name of (await readdir(`${root}/proc`)).filter((entry) => /^\d+$/.test(entry))) {
    const status = await readFile(`${root}/proc/${name}/status`, 'utf8').catch(() => '');
    for (const [, amount] of status.matchAll(/^Rss(?:Anon|Shmem):\s*(\d+)/gm)) kibibytes += Number(amount);
  }
  return kibibytes * 1024;
}
