// Variables that only an install may know.

export type Credentials = Record<string, string>;

const WITHHELD = 'withheld';
const LOGIN = /(?<=\/\/)([^/@\s:]*)(?::([^/@\s]*))?@/g;

/** What all other commands get under those names, since some tools refuse a setting that names a missing variable. */
export function standIns(credentials: Credentials): Credentials {
  const standIn = (value: string) => (value.includes('://') ? value.replace(LOGIN, '') : WITHHELD);
  return Object.fromEntries(Object.entries(credentials).map(([name, value]) => [name, standIn(value)]));
}

export function withoutCredentials(text: string, credentials: Credentials): string {
  const secretsIn = (value: string) =>
    value.includes('://')
      ? [...value.matchAll(LOGIN)].map(([, user = '', password]) => password || user)
      : [value];
  return Object.values(credentials)
    .flatMap(secretsIn)
    .filter(({ length }) => length >= 4)
    .reduce((hidden, secret) => hidden.replaceAll(secret, `[${WITHHELD}]`), text);
}
