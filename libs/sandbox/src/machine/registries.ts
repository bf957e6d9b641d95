import { listenOnLoopback } from '@crewline/programs';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as z from 'zod';
import { realPath } from '../paths.ts';
import type { Environment } from '../types.ts';
import { ask } from './ask.ts';
import { askMaven } from './maven.ts';

/** What one package manager is set up to use, with every credential taken out. */
export interface Registry {
  manager: 'npm' | 'pip' | 'go' | 'cargo' | 'maven';
  indexes: string[];
  /** The variables that set the manager up in the same way inside the sandbox. */
  variables: Record<string, string>;
  certificateFile?: string;
  /** Only cargo: a mirror that replaces its default index, which no variable can express. */
  mirror?: string;
}

const CERTIFICATE_VARIABLES = [
  'SSL_CERT_FILE',
  'SSL_CERT_DIR',
  'NODE_EXTRA_CA_CERTS',
  'REQUESTS_CA_BUNDLE',
  'CURL_CA_BUNDLE',
  'GIT_SSL_CAINFO',
  'CARGO_HTTP_CAINFO',
];

/** The variables that name the machine's certificate authorities, each with its real path. */
export function findCertificates(environment: Environment): Record<string, string> {
  return Object.fromEntries(
    CERTIFICATE_VARIABLES.flatMap((name) => {
      const path = existing(environment[name]);
      return path ? [[name, path]] : [];
    }),
  );
}

export async function findRegistries(environment: Environment, scratch = tmpdir()): Promise<Registry[]> {
  const found = await Promise.all(
    [askNpm, askPip, askGo, askCargo, askMaven].map((find) => find(environment, scratch)),
  );
  return found.filter((registry) => registry !== null);
}

function existing(path: string | undefined): string | undefined {
  return (path && realPath(path)) || undefined;
}

/** Yields nothing for what is not a web address, such as a folder or Go's `direct`. */
function withoutCredentials(address: string): string[] {
  if (!/^https?:\/\//.test(address) || !URL.canParse(address)) return [];
  const { origin, pathname } = new URL(address);
  return [origin + pathname];
}

function parseSettings(json: string): Record<string, string> {
  try {
    return z.record(z.string(), z.string().catch('')).parse(JSON.parse(json));
  } catch {
    return {};
  }
}

async function askNpm(environment: Environment): Promise<Registry | null> {
  const answer = await ask('npm', ['config', 'list', '--json', '--no-update-notifier'], environment);
  const settings = parseSettings(answer.stdout);
  const registries = Object.entries(settings)
    .filter(([key]) => /^(@[^:]+:)?registry$/.test(key))
    .flatMap(([key, value]) => withoutCredentials(value).map((url) => [`npm_config_${key}`, url] as const));
  if (registries.length === 0) return null;
  const certificateFile = existing(settings.cafile);
  return {
    manager: 'npm',
    indexes: registries.map(([, url]) => url),
    variables: {
      ...Object.fromEntries(registries),
      ...withoutCredentials(settings.registry ?? '').map(otherManagersVariables)[0],
      ...(certificateFile && { npm_config_cafile: certificateFile }),
    },
    certificateFile,
  };
}

/** Yarn from 2 on, and pnpm from 11 on, do not read npm's variables. */
function otherManagersVariables(registry: string): Record<string, string> {
  const { protocol, hostname } = new URL(registry);
  return {
    pnpm_config_registry: registry,
    YARN_NPM_REGISTRY_SERVER: registry.replace(/\/$/, ''),
    ...(protocol === 'http:' && { YARN_UNSAFE_HTTP_WHITELIST: hostname }),
  };
}

async function askPip(environment: Environment): Promise<Registry | null> {
  const pip = (...args: string[]) =>
    ask('python3', ['-m', 'pip', ...args], { ...environment, COLUMNS: '999' });
  // Only the help text names the index that is used when nothing is configured.
  const [help, listing] = await Promise.all([pip('install', '--help'), pip('config', 'list')]);
  const configured = (key: string) =>
    [':env:', 'install', 'global']
      .map((section) => new RegExp(`^${section}\\.${key}='(.*)'$`, 'm').exec(listing.stdout)?.[1])
      .find(Boolean)
      ?.replaceAll('\\n', ' ')
      .trim();
  const [index] = withoutCredentials(
    configured('index-url') ?? /--index-url <url>[^(]*\(default\s+([^\s)]+)/.exec(help.stdout)?.[1] ?? '',
  );
  if (!index) return null;
  const extras = configured('extra-index-url')?.split(/\s+/).flatMap(withoutCredentials) ?? [];
  const certificateFile = existing(configured('cert'));
  const trustedHosts = configured('trusted-host');
  return {
    manager: 'pip',
    indexes: [index, ...extras],
    variables: {
      PIP_INDEX_URL: index,
      UV_DEFAULT_INDEX: index,
      ...(extras.length > 0 && { PIP_EXTRA_INDEX_URL: extras.join(' ') }),
      ...(certificateFile && { PIP_CERT: certificateFile }),
      ...(trustedHosts && { PIP_TRUSTED_HOST: trustedHosts }),
    },
    certificateFile,
  };
}

async function askGo(environment: Environment): Promise<Registry | null> {
  const answer = await ask('go', ['env', '-json', 'GOPROXY', 'GOSUMDB', 'GOTOOLCHAIN'], environment);
  const { GOPROXY = '', GOSUMDB = 'off', GOTOOLCHAIN } = parseSettings(answer.stdout);
  const proxies = GOPROXY.split(/[,|]/).flatMap(withoutCredentials);
  if (proxies.length === 0) return null;
  // GOSUMDB is "off", or NAME[+KEY] [URL], where the name is a host unless an address follows.
  const [identity = 'off', address] = GOSUMDB.split(' ');
  const checksums =
    identity === 'off' ? [] : withoutCredentials(address ?? `https://${identity.split('+')[0]}`);
  return {
    manager: 'go',
    indexes: [...proxies, ...checksums],
    variables: {
      GOPROXY: proxies.join(','),
      ...(GOTOOLCHAIN && { GOTOOLCHAIN }),
      GOSUMDB: [identity, ...(address ? checksums : [])].join(' '),
    },
  };
}

const CARGO_PROBE = `[package]
name = "probe"
version = "0.0.0"
[lib]
path = "lib.rs"
[dependencies]
libc = "*"
`;

/** Stable cargo prints no settings. Given a proxy that refuses it, it names the index that it wanted. */
async function askCargo(environment: Environment, scratch: string): Promise<Registry | null> {
  const project = await mkdtemp(join(scratch, 'cargo-'));
  const refusingProxy = createServer((socket) => {
    socket.on('error', () => {}).once('data', () => socket.end('HTTP/1.1 403 Forbidden\r\n\r\n'));
  });
  try {
    await writeFile(join(project, 'Cargo.toml'), CARGO_PROBE);
    const refused = {
      ...environment,
      CARGO_HTTP_PROXY: `http://127.0.0.1:${await listenOnLoopback(refusingProxy)}`,
      CARGO_NET_RETRY: '0',
      CARGO_TERM_COLOR: 'never',
      no_proxy: '',
      NO_PROXY: '',
    };
    const { stderr } = await ask('cargo', ['generate-lockfile'], refused, project);
    const [index] = withoutCredentials(/`(http[^`]+\/)config\.json`/.exec(stderr)?.[1] ?? '');
    if (!index) return null;
    const isMirror = /Updating `[^`]+` index/.test(stderr);
    return { manager: 'cargo', indexes: [index], variables: {}, mirror: isMirror ? index : undefined };
  } finally {
    refusingProxy.close();
    await rm(project, { recursive: true, force: true });
  }
}
