// Which files are credentials, and so stay in the user's folder unless git tracks them. It also runs in a browser.
import { decodeText } from '@crewline/contracts';
import picomatch from 'picomatch';
import { scan } from './scanner.ts';

/** docs/security.md sums these up. */
const NAMES = [
  '{.env,.env.*,.env-*,.env_*,*.env,.envrc,.flaskenv,.dev.vars}',
  'id_{rsa,dsa,ecdsa,ed25519}*',
  '*.{pem,key,ppk,p8,p12,pfx,jks,keystore,keytab,kdbx,ovpn}',
  '{.netrc,_netrc,.pgpass,.my.cnf,.htpasswd,.git-credentials,.pypirc,.s3cfg,.boto,.dockercfg,.vault-token}',
  '{.ssh,.aws,.azure,.gnupg,.kube,.secrets,.config/gcloud}/**',
  '{.docker/config.json,.config/gh/hosts.yml,kubeconfig,*.kubeconfig,token.json}',
  '*.{tfstate,tfstate.*,tfvars,tfvars.json}',
  '{,.}{credentials,secret,secrets}{,.json,.yaml,.yml,.toml,.ini,.txt,.csv,.properties}',
  '{client_secret*,service{-,_,}account*}.json',
];
/** Public keys, blanks to fill in, and code. */
const HARMLESS = /(\.pub|\.[cm]?[jt]s|\.py|\.md|(^|[/._-])(example|sample|template|dist)(\.\w+)?)$/i;

const hasListedName = picomatch(
  NAMES.map((name) => `**/${name}`),
  { dot: true, nocase: true },
);

export function isCredentialFile(path: string): boolean {
  return hasListedName(path) && !HARMLESS.test(path);
}

/** A larger file is data, and is not searched. */
export const MAX_SEARCHED_BYTES = 32 * 1024 * 1024;

/** Bytes that are not text in a known encoding may still hold a key in ASCII. Null for a binary file. */
export function searchableText(bytes: Uint8Array): string | null {
  return decodeText(bytes) ?? (bytes.subarray(0, 8_000).includes(0) ? null : new TextDecoder().decode(bytes));
}

/** Why a file counts as a credential, or null if it does not. `read` gives null for what has no content to search. */
export async function whyCredential(
  path: string,
  read: () => Promise<Uint8Array | null>,
): Promise<string | null> {
  if (isCredentialFile(path)) return 'a credential, by its name';
  const bytes = await read();
  const [finding] = bytes ? await scan(path, searchableText(bytes) ?? '') : [];
  return finding ? `a credential, by its content: ${finding.kind}` : null;
}
