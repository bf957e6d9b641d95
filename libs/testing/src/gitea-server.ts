import { spawnWithLifeline } from '@crewline/programs';
import { execa } from 'execa';
import { rm, writeFile } from 'node:fs/promises';
import { userInfo } from 'node:os';
import { delimiter, join } from 'node:path';
import { fetchCondaPackage } from './conda-package.ts';
import { freePort } from './free-port.ts';
import { Started, temporaryFolder } from './processes.ts';

const VERSION = '1.25';

export const ADMIN = 'site-admin';
export const PASSWORD = 'only-for-tests';

const settings = (port: number) => `
RUN_USER = ${userInfo().username}
; CI runs as root, which Gitea accepts only with this setting.
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true

[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
DISABLE_SSH = true
OFFLINE_MODE = true
LFS_START_SERVER = true

[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000

[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1

[repository]
DEFAULT_BRANCH = main

[webhook]
ALLOWED_HOST_LIST = loopback

[queue]
TYPE = channel

[indexer]
ISSUE_INDEXER_TYPE = db

[cron.update_checker]
ENABLED = false

[log]
LEVEL = Warn
`;

/** Gitea as a child process on loopback, with one administrator. It ends with this process at the latest. */
export async function launchGitea(): Promise<{ url: string; stop: () => Promise<void> }> {
  const [bin, port, folder] = [
    await fetchCondaPackage('gitea', VERSION),
    await freePort(),
    temporaryFolder(),
  ];
  const url = `http://127.0.0.1:${port}`;
  const path = join(bin, 'gitea');
  const env = { HOME: folder, USER: userInfo().username, PATH: [bin, process.env.PATH].join(delimiter) };
  const place = ['--work-path', folder, '--config', join(folder, 'app.ini')];
  const run = (...args: string[]) => execa(path, [...place, ...args], { env, extendEnv: false });

  await writeFile(join(folder, 'app.ini'), settings(port));
  await run('migrate');
  const account = ['--username', ADMIN, '--password', PASSWORD, '--email', `${ADMIN}@example.com`];
  await run('admin', 'user', 'create', '--admin', ...account);

  const server = new Started(spawnWithLifeline({ path, env }, [...place, 'web']));
  await server.healthy(`${url}/api/healthz`);
  return {
    url,
    async stop() {
      await server.stop('SIGKILL');
      await rm(folder, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}
