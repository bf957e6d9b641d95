// Which repositories may be reached, and with whose credentials.
import { gitUserFor, knownForge } from '@crewline/forges';
import { cacheFolder } from '@crewline/programs';
import { gitHostFor, type GitHostConfig, type Settings } from '@crewline/settings';
import { join } from 'node:path';
import { unescape } from 'node:querystring';

export interface Login {
  user: string;
  password: string;
}

export interface Remote {
  /** It holds no password. */
  url: string;
  login: Login | null;
  /** The operator's entry for it. Without one, git runs with its user's own settings and credentials. */
  host: GitHostConfig | null;
  /** The folder of the mirrors that these credentials have filled. */
  mirrors: string;
  /** Git may ask for a password in the terminal. */
  mayPrompt: boolean;
}

/** Null for a URL that is not allowed. */
export type Reach = (url: string) => Remote | null;

const SCP_FORM = /^[^/]+@([^/:]+):\/?(.*)/;

/** A repository's address on the web, as far as its git URL tells. */
export function webUrlOf(url: string): string {
  return url
    .replace(/^(?:ssh|git):\/\/(?:[^/]*@)?([^/:]+)(?::\d+)?/i, 'https://$1')
    .replace(SCP_FORM, 'https://$1/$2');
}

/** The same for all the URLs of one repository. */
export function repositoryKey(url: string): string {
  const { hostname, pathname } = new URL(webUrlOf(url));
  return `${hostname}${pathname.replace(/(\.git)?\/*$/, '')}`.toLowerCase();
}

/** An SSH user's name is no secret, and stays. */
export const withoutLogin = (url: string) =>
  url.replace(/^(https?:\/\/)[^/]*@/i, '$1').replace(/^(\w+:\/\/[^/:]*):[^/]*@/, '$1@');

/** What the operator allows this access key. Submodules often name a host in SSH's form, and are fetched over HTTPS. */
export function operatorsReach({ config, environment, CREWLINE_DATA_DIR }: Settings, key: string): Reach {
  return (given) => {
    const url = webUrlOf(given);
    const host = gitHostFor(config.gitHosts, key, url);
    if (!host) return null;
    const password = environment[host.tokenEnv ?? ''];
    const kind = host.forge ?? knownForge(new URL(url).hostname);
    const login = password ? { user: host.user ?? (kind ? gitUserFor(kind) : 'git'), password } : null;
    return { url, login, host, mirrors: join(CREWLINE_DATA_DIR, 'mirrors', `key-${key}`), mayPrompt: false };
  };
}

/** All that the user's own git can reach, but for folders of this machine, unless `start` is one itself. */
export function usersReach(settings: Settings, start: string, mayPrompt = false): Reach {
  const configured = operatorsReach(settings, 'admin');
  const mirrors = join(cacheFolder(), 'mirrors');
  const [, origin = '', user = '', password] = /^(https?:\/\/)([^/:]*)(?::([^/]*))?@/i.exec(start) ?? [];
  // A token often stands in the place of the user's name.
  const given = origin
    ? { user: password ? unescape(user) : 'git', password: unescape(password || user) }
    : null;
  const isLogin = password !== undefined || user.length >= 20;
  const originOf = (url: string) => /^\w+:\/\/[^/]*/.exec(withoutLogin(url))?.[0].toLowerCase();
  return (full) => {
    const url = withoutLogin(full);
    const isAllowed =
      /^((https?|ssh|git):\/\/\w|\w[\w.-]*@\w[\w.-]*:)/i.test(url) ||
      [url, start].every((one) => /^file:/i.test(one));
    if (!isAllowed) return null;
    const login = isLogin && originOf(url) === originOf(start) ? given : null;
    const operators = login ? null : configured(url);
    return operators?.login ? { ...operators, mirrors } : { url, login, host: null, mirrors, mayPrompt };
  };
}
