import { splitVariables } from '@crewline/contracts';
import { expect, test } from 'vitest';
import { standIns, withoutCredentials } from './credentials.ts';

test("a registry's credentials are told from a project's own variables, and are kept out of sight", () => {
  const own = {
    API_KEY: 'k',
    NODE_ENV: 'test',
    DATABASE_URL: 'postgres://a:b@db/x',
    PIP_INDEX_URL: 'https://index.test/',
  };
  const secret = { NPM_TOKEN: 'hunter22', UV_INDEX: 'https://user:swordfish@index.test/simple' };
  expect(splitVariables({ ...own, ...secret })).toEqual({ variables: own, credentials: secret });
  expect(standIns(secret)).toEqual({ NPM_TOKEN: 'withheld', UV_INDEX: 'https://index.test/simple' });
  expect(withoutCredentials('hunter22 user:swordfish', secret)).toBe('[withheld] user:[withheld]');
});

test('a token that stands before an empty password is withheld', () => {
  const credentials = { PIP_EXTRA_INDEX_URL: 'https://token1234:@index.test/simple' };
  expect(withoutCredentials('401 for token1234', credentials)).toBe('401 for [withheld]');
});
