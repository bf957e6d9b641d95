import { isCredentialFile, searchableText } from './credential-files.ts';
import { bare, scan, urlPasswords, type Secret } from './scanner.ts';

/** In any file these names hold a secret. In a credential file, the wider set does. */
const SECRET_NAME = String.raw`secret|passw(?:or)?d|passphrase|(?:secret|api|access|auth|private|signing|encryption)[_-]?(?:key|token)|_token`;
const CREDENTIAL_NAME = String.raw`(?:secret|pass|pwd|token|key|auth|credential|salt|cookie|signature|dsn)[\w.-]{0,40}`;

const setting = (name: string) =>
  new RegExp(
    String.raw`((?:${name})["']?[ \t]{0,8}(?:=>|:=|[=:])[ \t]{0,8})(?:"([^"\n]{1,2000})"|'([^'\n]{1,2000})'|([^\s"']{1,2000}))`,
    'gi',
  );
const SECRET_SETTING = setting(SECRET_NAME);
const CREDENTIAL_SETTING = setting(CREDENTIAL_NAME);

/** As .netrc, .pgpass and .htpasswd have them. */
const LOGINS = [/\b(password[ \t]+)(\S+)/g, /^((?:[^:\s]+:){4}|[^:\s]+:(?=[${]))(\S+)$/gm];

/** Where a value needs no quotes. In code, what has none is an expression. */
const CONFIGURATION =
  /\.(ya?ml|ini|cfg|conf|properties|sh|txt|md|example|sample|template)$|(^|\/)\.?[^./]+$/i;

const NO_VALUE =
  /^(\$\{?[A-Za-z_][\w:-]*\}?$|\$\(|\$?\{\{|<.*>$|[[{(|>]-?$|(true|false|null|none|\d{1,5}),?$)/i;

/** Letters and digits in a run that no word or path has. */
export function looksRandom(value: string): boolean {
  return value.length >= 16 && /\d[a-z]{1,8}\d|[a-z]\d{1,8}[a-z]/i.test(value) && !/\s/.test(value);
}

/** The secret values in a file. */
export async function findSecrets(path: string, bytes: Buffer): Promise<Secret[]> {
  const text = searchableText(bytes);
  if (text === null) return [];
  const scanned = (await scan(path, text)).flatMap(({ secrets }) => secrets);
  const named = isCredentialFile(path) ? inCredentialFile(text) : inOrdinaryFile(path, text);
  return [...scanned, ...named.filter(({ value }) => !NO_VALUE.test(value))];
}

function inCredentialFile(text: string): Secret[] {
  const logins = LOGINS.flatMap((pattern) => [...text.matchAll(pattern)]);
  return [
    ...settingsIn(text, CREDENTIAL_SETTING),
    ...urlPasswords(text),
    ...logins.map(([, before = '', value = '']) => ({ before, value })),
    ...(text.match(/[\w+/-]{16,}=*/g) ?? []).filter(looksRandom).map(bare),
  ];
}

/** Source and tests are full of words such as "password", so only what looks like a real one counts. */
function inOrdinaryFile(path: string, text: string): Secret[] {
  const settings = settingsIn(text, SECRET_SETTING).filter(
    ({ before }) => /["']$/.test(before) || CONFIGURATION.test(path),
  );
  return [...settings, ...urlPasswords(text)].filter(
    ({ value }) => /^\S{8,}$/.test(value) && /\d/.test(value) && /[a-z]/i.test(value),
  );
}

function settingsIn(text: string, pattern: RegExp): Secret[] {
  return [...text.matchAll(pattern)].map(([whole, name = '', ...values]) => {
    const value = values.find(Boolean) ?? '';
    return { before: whole.slice(0, whole.indexOf(value, name.length)), value };
  });
}
