import { loadSettings } from '@crewline/settings';
import { devNull } from 'node:os';
import { expect, onTestFinished, test } from 'vitest';
import { openSandbox } from './open-sandbox.ts';

test("the user's own settings and a named file of settings are hidden", () => {
  const named = import.meta.filename;
  const variables = {
    CREWLINE_CONFIG: devNull,
    CREWLINE_ENV_FILE: named,
    XDG_CONFIG_HOME: '/home/user/config',
  };
  const sandbox = openSandbox(loadSettings(variables));
  onTestFinished(() => sandbox.close());
  expect(sandbox.hidden).toEqual(expect.arrayContaining(['/home/user/config/crewline/.env', named]));
});
