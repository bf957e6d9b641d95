import { findExecutable } from '@crewline/programs';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { createSandbox } from '../index.ts';
import { findRegistries } from './registries.ts';

const root = fs.mkdtempSync(join(tmpdir(), 'registries-'));
const has = (program) => Boolean(findExecutable(program, process.env.PATH));

// The managers are only asked for their settings: nothing is sent to these hosts.
const files = {
  npmrc:
    'registry=https://npm.test/all/\n@team:registry=https://team.test/\n//npm.test/all/:_authToken=top-secret',
  'pip.conf':
    '[global]\nindex-url = https://me:top-secret@pip.test/simple\nextra-index-url =\n  https://more.test:8443/simple',
  '.m2/settings.xml':
    '<settings><mirrors><mirror><id>ours</id><mirrorOf>*</mirrorOf><url>https://me:top-secret@maven.test/all/</url></mirror></mirrors></settings>',
  'config.toml':
    '[source.crates-io]\nreplace-with = "ours"\n[source.ours]\nregistry = "sparse+https://cargo.test/index/"',
};
const environment = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(npm_|pip_|cargo_)/i.test(name))),
  npm_config_userconfig: join(root, 'npmrc'),
  PIP_CONFIG_FILE: join(root, 'pip.conf'),
  CARGO_HOME: root,
  MAVEN_OPTS: `-Duser.home=${root}`,
  GOPROXY: 'https://me:top-secret@go.test/mod,direct',
  GOSUMDB: 'sums.test+abc',
};
let registries;

beforeAll(async () => {
  fs.mkdirSync(join(root, '.m2'));
  for (const [name, content] of Object.entries(files)) fs.writeFileSync(join(root, name), content);
  registries = await findRegistries(environment);
});
afterAll(() => fs.rmSync(root, { recursive: true, force: true }));

it.for([
  ['npm', 'npm', ['https://npm.test/all/', 'https://team.test/']],
  ['pip', 'pip3', ['https://more.test:8443/simple', 'https://pip.test/simple']],
  ['go', 'go', ['https://go.test/mod', 'https://sums.test/']],
  ['cargo', 'cargo', ['https://cargo.test/index/']],
])('learns from %s which registries it uses', ([manager, program, indexes], { skip }) => {
  skip(!has(program), 'it is not installed');
  expect(registries.find((registry) => registry.manager === manager).indexes.toSorted()).toEqual(indexes);
});

it.skipIf(!has('mvn'))('learns from Maven which mirror it uses', () => {
  expect(registries.find(({ manager }) => manager === 'maven').indexes[0]).toBe('https://maven.test/all');
});

it('sets the managers up alike inside the sandbox, without their credentials', async () => {
  const sandbox = createSandbox({ driver: 'auto', network: 'registries', environment });
  const folder = fs.mkdtempSync(join(root, 'workspace-'));
  await sandbox.adopt(folder);
  const command =
    'npm config get @team:registry; env; head -c 500 "$(command -v cargo)"; mvn -v; cat ~/.m2/settings.xml';
  const signal = new AbortController().signal;
  const { output } = await sandbox.run({ command, folder, cacheFolder: folder, timeoutMs: 60_000, signal });
  await sandbox.close();
  expect(output).toMatch(/^https:\/\/team.test\/\n/);
  expect(output.includes('sparse+https://cargo.test/index/')).toBe(has('cargo'));
  expect(output.includes('<url>https://maven.test/all</url>')).toBe(has('mvn'));
  expect(output).not.toContain('top-secret');
});
