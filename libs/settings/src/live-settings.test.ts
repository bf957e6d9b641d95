import { temporaryFolder } from '@crewline/testing';
import { rmSync, writeFileSync } from 'node:fs';
import { devNull } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { liveSettings, loadSettings, readSources } from './index.ts';

function start(text, shell = {}) {
  const folder = temporaryFolder();
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const file = join(folder, 'settings.env');
  writeFileSync(file, text);
  const variables = { CREWLINE_ENV_FILE: file, CREWLINE_CONFIG: devNull, XDG_CONFIG_HOME: folder, ...shell };
  const latest = liveSettings(loadSettings(readSources(variables).environment));
  return (edited) => (writeFileSync(file, edited), latest());
}

test('an edit takes effect, a removed line too, and the environment still wins', () => {
  const edit = start('OPENAI_MODEL=a\nCREWLINE_MODEL_CODER=b', { OPENAI_API_KEY: 'from-the-shell' });
  const { settings } = edit('OPENAI_MODEL=other\nOPENAI_API_KEY=from-the-file');
  expect(settings).toMatchObject({ OPENAI_MODEL: 'other', OPENAI_API_KEY: 'from-the-shell' });
  expect(settings.environment.CREWLINE_MODEL_CODER).toBeUndefined();
});

test('a key never follows an edit to another address', () => {
  const edit = start('OPENAI_MODEL=a\nOPENAI_API_KEY=first');
  const elsewhere = 'OPENAI_MODEL=a\nOPENAI_BASE_URL=http://127.0.0.1:9/v1\nOPENAI_API_KEY=';
  expect(edit(`${elsewhere}first`)).toMatchObject({ problem: expect.stringContaining('Change the key too') });
  expect(edit(`${elsewhere}first\n`).settings.OPENAI_BASE_URL).toBeUndefined();
  expect(edit(`${elsewhere}a-second`)).toMatchObject({
    problem: null,
    settings: { OPENAI_API_KEY: 'a-second' },
  });
});
