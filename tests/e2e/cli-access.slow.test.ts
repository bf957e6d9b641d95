import { serviceNames } from '@crewline/contracts';
import {
  crew,
  modelEnvironment,
  runCli,
  ScriptedModel,
  signIn,
  startCli,
  TEST_KEY,
  until,
} from '@crewline/testing';
import { execa } from 'execa';
import { existsSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { userFolder } from './user-folder.ts';

const model = await ScriptedModel.start();
afterAll(() => model.stop());

/** An app's folder, for a user whose model is set in their own file, and whose browser notes its arguments. */
function appFolder() {
  const { cwd, env } = userFolder({
    REDIS_URL: '/nonexistent/redis.sock',
    NODE_OPTIONS: '--require=./missing.js',
    OPENAI_API_KEY: 'secret-of-the-app',
    STRIPE_KEY: 'secret-of-the-app',
  });
  const home = userFolder({}).cwd;
  const [userFile, opened] = [join(home, 'crewline/.env'), join(home, 'opened')];
  mkdirSync(join(home, 'crewline'));
  writeFileSync(
    userFile,
    Object.entries(modelEnvironment(model))
      .map((pair) => pair.join('='))
      .join('\n'),
  );
  const browser = `#!/bin/sh\necho "$@" > ${opened}.draft && mv ${opened}.draft ${opened}`;
  for (const name of ['xdg-open', 'open']) writeFileSync(join(home, name), browser, { mode: 0o755 });
  return {
    place: {
      cwd,
      env: { ...env, CREWLINE_CONFIG: '', XDG_CONFIG_HOME: home, PATH: home + delimiter + env.PATH },
    },
    userFile,
    openedAddress: () => until(() => existsSync(opened) && readFileSync(opened, 'utf8').trim()),
  };
}

test("in someone's app, a stack has its own Redis, key and model, and leaves nothing for git", async () => {
  const { place, openedAddress } = appFolder();
  await execa('git', ['init', '-q'], place);
  mkdirSync(join(place.cwd, '.crewline'), { mode: 0o755 });
  const up = startCli(['up'], place);
  onTestFinished(() => up.stop());
  const { url, accessKey, client } = await signIn(up);
  expect(up.stderr).toContain('CREWLINE_REDIS_URL');

  // As after a `git pull`. The coder that is started again must not take the user's key there.
  const config = join(place.cwd, 'crewline.yaml');
  writeFileSync(config, `agents: { coder: { baseUrl: "${url}/other", apiKeyEnv: OPENAI_API_KEY } }`);
  const coders = async () => (await client.workers()).items.filter(({ service }) => service === 'coder');
  const [{ pid: killed }] = await coders();
  process.kill(killed, 'SIGKILL');
  await until(async () => (await coders()).some(({ pid }) => pid !== killed));
  rmSync(config);

  model.play('An idea in an app', crew());
  const id = (await runCli(['submit', '--yes', 'An idea in an app'], place)).stdout.trim();
  await until(async () => !['queued', 'running'].includes((await client.job(id, { wait: 10 })).status));
  expect((await client.job(id)).status).toBe('succeeded');
  const workers = (await client.workers()).items.filter(({ pid }) => pid !== killed);
  expect(new Set(workers.map(({ service }) => service))).toEqual(new Set(serviceNames));
  for (const { service, pid } of workers) {
    const environment = readFileSync(`/proc/${pid}/environ`, 'utf8');
    expect(environment).not.toContain('secret-of-the-app');
    expect(environment.includes(TEST_KEY), service).toBe(!['gateway', 'tool-executor'].includes(service));
  }

  expect((await runCli(['open', id], place)).status).toBe(0);
  const address = await openedAddress();
  expect(address).not.toContain(accessKey);
  expect(readFileSync(fileURLToPath(address), 'utf8')).toContain(`${url}/#key=${accessKey}&amp;job=${id}`);
  expect(statSync(fileURLToPath(address)).mode & 0o777).toBe(0o600);
  expect(readFileSync(join(place.cwd, '.crewline/stack.log'), 'utf8')).not.toContain(accessKey);
  expect((await execa('git', ['status', '--porcelain'], place)).stdout).toBe('?? .env');
});

test('with no stack running, open serves the dashboard until Ctrl-C', async () => {
  const opening = startCli(['open'], appFolder().place);
  onTestFinished(() => opening.stop());
  await opening.printed(/until you press Ctrl-C/);
  const [, url, key] = await opening.printed(/(http\S+)\/#key=(\w+)\n/);
  expect((await fetch(`${url}/v1/jobs`, { headers: { authorization: `Bearer ${key}` } })).status).toBe(200);
  expect(await opening.stop()).toBe(0);
});

test("doctor names the user's file and where each setting came from, and shows no value", async () => {
  const { place, userFile } = appFolder();
  const { stdout } = await runCli(['doctor'], place);
  expect(stdout).toMatch(new RegExp(`From ${userFile}: .*OPENAI_API_KEY`));
  expect(stdout).toContain('From .env: CREWLINE_PORT.');
  expect(stdout).not.toMatch(new RegExp(`${TEST_KEY}|secret-of-the-app`));
});
