// The only runs of git that leave the machine. They happen outside every sandbox, in folders that no command can write.
import { clipText, limits, printable } from '@crewline/contracts';
import { execa } from 'execa';
import { devNull } from 'node:os';
import type { Login, Remote } from './reach.ts';

/** Its message names the cause, and holds no credential. */
export class RemoteError extends Error {
  constructor(
    message: string,
    /** `temporary` may pass by itself, `refused` needs a person, and with `wrong` the request itself must change. */
    readonly kind: 'temporary' | 'refused' | 'wrong',
  ) {
    super(message);
  }
}

const TEMPORARY =
  /Could not resolve|Failed to connect|Couldn't connect|Connection (refused|reset|closed)|timed out|Empty reply|early EOF|(error:|HTTP) (5\d\d|429)|cannot lock ref|\(fetch first\)/i;
const NEEDS_LOGIN =
  /could not read (Username|Password)|Authentication failed|Permission denied|error: 40[13]/i;
const NETWORK_VARIABLES = /^(PATH|(https?|all|no)_proxy|GIT_SSL_CA(INFO|PATH)|SSL_CERT_(FILE|DIR))$/i;
const REPOSITORY_VARIABLES =
  /^GIT_(DIR|WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY|NAMESPACE|COMMON_DIR|TRACE.*|CURL_VERBOSE)$/;

export const basicAuth = ({ user, password }: Login) =>
  `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`;

/** Other accounts can read a process's arguments, so the login goes into its environment. */
function environmentFor({ url, login, host, mayPrompt }: Remote) {
  const isKept = (name: string) => (host ? NETWORK_VARIABLES.test(name) : !REPOSITORY_VARIABLES.test(name));
  const inherited = Object.fromEntries(Object.entries(process.env).filter(([name]) => isKept(name)));
  const at = Number(inherited.GIT_CONFIG_COUNT ?? 0);
  return {
    ...inherited,
    LC_ALL: 'C',
    ...(!mayPrompt && { GIT_TERMINAL_PROMPT: '0' }),
    ...(host && { GIT_CONFIG_NOSYSTEM: '1', GIT_CONFIG_GLOBAL: devNull, GIT_ALLOW_PROTOCOL: 'http:https' }),
    ...(login && {
      GIT_CONFIG_COUNT: String(at + 1),
      [`GIT_CONFIG_KEY_${at}`]: `http.${new URL(url).origin}/.extraHeader`,
      [`GIT_CONFIG_VALUE_${at}`]: `Authorization: ${basicAuth(login)}`,
    }),
  };
}

/** `what` completes "Crewline could not …". */
export async function remoteGit(
  remote: Remote,
  gitDir: string,
  args: string[],
  what: string,
  signal?: AbortSignal,
) {
  const config = [
    `core.hooksPath=${devNull}`,
    'gc.auto=0',
    'maintenance.auto=false',
    'fetch.unpackLimit=1',
    // A redirect would lead to a host that nobody has allowed, and take the login along.
    ...(remote.host || remote.login ? ['http.followRedirects=false'] : []),
  ];
  const result = await execa(
    'git',
    [...config.flatMap((one) => ['-c', one]), `--git-dir=${gitDir}`, ...args],
    {
      env: environmentFor(remote),
      extendEnv: false,
      stdin: 'ignore',
      reject: false,
      timeout: limits.repositorySeconds * 1000,
      cancelSignal: signal,
    },
  );
  signal?.throwIfAborted();
  if (!result.failed) return result.stdout;
  const said = result.timedOut
    ? `it took over ${limits.repositorySeconds} s.`
    : hide(remote, result.stderr || result.shortMessage || '');
  const advice = remote.host
    ? "Check the host's tokenEnv in crewline.yaml."
    : 'Check that your own git can reach it without asking for a password.';
  throw new RemoteError(
    `Crewline could not ${what} ${remote.url}: ${said}${NEEDS_LOGIN.test(said) ? `\n${advice}` : ''}`,
    TEMPORARY.test(said) ? 'temporary' : 'refused',
  );
}

/** A server may repeat what it was sent, and the user's own settings may put a password into the URL. */
function hide({ login }: Remote, output: string): string {
  const secrets = login ? [login.password, basicAuth(login).slice('Basic '.length)] : [];
  const hidden = secrets.reduce((text, secret) => text.replaceAll(secret, '[secret]'), output);
  const lines = printable(hidden)
    .replace(/(https?:\/\/)[^/\s]*@/gi, '$1')
    .split('\n');
  return clipText(
    lines
      .map((line) => line.trim())
      .filter((line) => line && !line.startsWith('hint:'))
      .join('\n'),
    1_500,
  );
}

/** The login for a host's web services: the given one, or what the user's credential helper has for it. */
export async function loginFor(remote: Remote, webUrl: string): Promise<Login | null> {
  if (remote.login || remote.host) return remote.login;
  const { stdout } = await execa('git', ['credential', 'fill'], {
    input: `url=${webUrl}\n\n`,
    env: { ...environmentFor({ ...remote, mayPrompt: false }), GIT_ASKPASS: '', GCM_INTERACTIVE: 'never' },
    extendEnv: false,
    cwd: '/',
    reject: false,
    timeout: 30_000,
  });
  const [user, password] = ['username', 'password'].map(
    (name) => new RegExp(`^${name}=(.+)`, 'm').exec(stdout)?.[1],
  );
  return user && password ? { user, password } : null;
}
