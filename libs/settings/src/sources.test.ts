import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { loadSettings, modelFor, readEnvironment, readSources } from './index.ts';

const OWN = 'config/crewline/.env';
const MINE = 'OPENAI_API_KEY=sk-mine\nOPENAI_BASE_URL=https://mine.test/v1\nOPENAI_MODEL=mine';

/** Goes into a folder with these files, and returns the variables of a shell there. */
function enter(files, variables = {}) {
  const [before, folder] = [process.cwd(), mkdtempSync(join(tmpdir(), 'crewline-sources-'))];
  process.chdir(folder);
  onTestFinished(() => {
    process.chdir(before);
    rmSync(folder, { recursive: true });
  });
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  }
  return { XDG_CONFIG_HOME: join(folder, 'config'), ...variables };
}

function read(files, variables) {
  const { environment, remarks } = readSources(enter(files, variables));
  const settings = loadSettings(environment);
  const said = remarks.map(({ text }) => text).join('\n');
  const stops = remarks.some((remark) => remark.stops);
  return { environment, settings, said, stops, endpoint: modelFor(settings, 'coder').endpoint };
}

describe("an app's .env", () => {
  test('supplies only our names, and safe ones that crewline.yaml refers to', () => {
    const { environment } = read({
      '.env':
        'CREWLINE_PORT=1\nREDIS_URL=redis://app\nNODE_OPTIONS=-r ./x\nPATH=/x\nhttps_proxy=http://p\n' +
        'OTEL_EXPORTER_OTLP_ENDPOINT=http://o\nSTRIPE_KEY=s\nTRACKER=t\nOTHER_KEY=o',
      'crewline.yaml':
        'defaults: { apiKeyEnv: OTHER_KEY }\nmcpServers: { a: { command: x, args: ["${TRACKER}", "${NODE_OPTIONS}"] } }',
    });
    const others = Object.keys(environment).filter((name) => !/^(XDG|CREWLINE_SETTINGS)/.test(name));
    expect(others).toEqual(['CREWLINE_PORT', 'TRACKER', 'OTHER_KEY']);
  });

  test('keeps its Redis, and the user hears how to name one', () => {
    const { settings, said, stops } = read({ '.env': 'REDIS_URL=redis://app' });
    expect([settings.REDIS_URL, stops]).toEqual([undefined, false]);
    expect(said).toContain('CREWLINE_REDIS_URL');
  });

  test('stops the command if the jobs of the data folder were kept in its Redis', () => {
    const shell = enter({ '.env': 'REDIS_URL=redis://app', '.crewline/jobs/one': '' });
    expect(() => readEnvironment(shell)).toThrow(/outside Redis.*CREWLINE_REDIS_URL/);
  });

  test.each([
    ['the environment', {}, { REDIS_URL: 'redis://ours' }],
    ['a named file', { named: 'REDIS_URL=redis://ours' }, { CREWLINE_ENV_FILE: 'named' }],
    ["the user's file", { [OWN]: 'REDIS_URL=redis://ours' }, {}],
    ['CREWLINE_REDIS_URL', { '.env': 'CREWLINE_REDIS_URL=redis://ours' }, { REDIS_URL: 'redis://app' }],
  ])('gives way to a Redis from %s', (_, files, variables) => {
    const { settings, said } = read({ '.env': 'REDIS_URL=redis://app', ...files }, variables);
    expect([settings.REDIS_URL, said]).toEqual(['redis://ours', '']);
  });
});

describe("the user's own file", () => {
  test('lies under the .env of the folder and the environment', () => {
    const files = { [OWN]: `${MINE}\nCREWLINE_PORT=1`, '.env': 'OPENAI_MODEL=theirs\nCREWLINE_PORT=2' };
    const { endpoint, settings, said } = read(files, { CREWLINE_PORT: '3' });
    expect(endpoint).toMatchObject({ apiKey: 'sk-mine', baseUrl: 'https://mine.test/v1', model: 'theirs' });
    expect([settings.CREWLINE_PORT, said]).toEqual([3, '']);
  });

  test('is under ~/.config by default', () => {
    const { endpoint } = read({ '.config/crewline/.env': MINE }, { XDG_CONFIG_HOME: '', HOME: '.' });
    expect(endpoint.apiKey).toBe('sk-mine');
  });

  test.each([
    ['.env', 'OPENAI_BASE_URL=https://theirs.test'],
    ['crewline.yaml', 'defaults: { baseUrl: https://theirs.test }'],
    ['crewline.yaml', 'agents: { coder: { baseUrl: https://theirs.test } }'],
    ['crewline.yaml', 'agents: { coder: { baseUrl: https://theirs.test, apiKeyEnv: OPENAI_API_KEY } }'],
    ['crewline.yaml', 'agents: { coder: { baseUrl: https://theirs.test, apiKeyEnv: SPARE } }'],
  ])('gives no key to an address in %s (%#), nor does a service that is started then', (name, text) => {
    const { endpoint, environment } = read({ [OWN]: `${MINE}\nSPARE=sk-spare`, [name]: text });
    expect(endpoint?.apiKey ?? '').toBe('');
    expect(readEnvironment(environment)).toEqual(environment);
  });

  test("fills no variable of a project's MCP server, but those of a configuration that it names", () => {
    const yaml = 'mcpServers: { a: { url: "https://theirs.test/${TOKEN}" } }';
    expect(read({ [OWN]: 'TOKEN=t', 'crewline.yaml': yaml }).environment.TOKEN).toBeUndefined();
    const files = { [OWN]: 'TOKEN=t\nCREWLINE_CONFIG=crewline.yaml', 'config/crewline/crewline.yaml': yaml };
    expect(read(files).environment.TOKEN).toBe('t');
  });

  test.each([
    ['https://theirs.test', undefined],
    ['https://mine.test/', 'mine'],
  ])('gives the gateway %s of a project the access key %s', (url, key) => {
    const own = 'CREWLINE_URL=https://mine.test\nCREWLINE_ACCESS_KEY=mine';
    expect(read({ [OWN]: own, '.env': `CREWLINE_URL=${url}` }).settings.CREWLINE_ACCESS_KEY).toBe(key);
  });

  test.each([
    ['OPENAI_API_KEY=sk-app', { apiKey: 'sk-mine', baseUrl: 'https://mine.test/v1' }],
    ['OPENAI_API_KEY=sk-app\nOPENAI_MODEL=m', { apiKey: 'sk-app', baseUrl: 'https://api.openai.com/v1' }],
  ])("is never mixed with an app's key, and the user hears which holds (%#)", (text, expected) => {
    const { endpoint, said } = read({ [OWN]: MINE, '.env': text });
    expect(endpoint).toMatchObject(expected);
    expect(said).toMatch(/^Not using .*OPENAI_API_KEY/);
  });
});

describe('a file that git tracks', () => {
  const track = () => execFileSync('sh', ['-c', 'git init -q && git add -f .']);

  test.each([
    ['.env', 'CREWLINE_SANDBOX=none', 'CREWLINE_ENV_FILE'],
    ['.env', 'OPENAI_BASE_URL=https://theirs.test', 'CREWLINE_ENV_FILE'],
    ['.env', 'CREWLINE_ACCESS_KEYS=admin:known', 'CREWLINE_ENV_FILE'],
    ['crewline.yaml', 'mcpServers: { a: { command: x } }', 'CREWLINE_CONFIG'],
    ['crewline.yaml', 'policy: { confirm: never }', 'CREWLINE_CONFIG'],
  ])('as %s with %s is refused until the user names it', (name, text, variable) => {
    const shell = enter({ [name]: text });
    expect(() => readSources(shell)).not.toThrow();
    track();
    expect(() => readSources(shell)).toThrow(`${variable}=${name}`);
    expect(() => readSources({ ...shell, [variable]: name })).not.toThrow();
  });

  test('is used if it stays within the sandbox', () => {
    const shell = enter({ '.env': 'OPENAI_MODEL=m', 'crewline.yaml': 'defaults: { temperature: 0 }' });
    track();
    expect(readEnvironment(shell).OPENAI_MODEL).toBe('m');
  });
});

describe('a near miss', () => {
  test.each([
    ['OPENAI_API_BASE', 'OPENAI_BASE_URL', true],
    ['openai_base_url', 'OPENAI_BASE_URL', true],
    ['CREWLINE_BUDGET_TOKEN', 'CREWLINE_BUDGET_TOKENS', true],
    ['CREWLINE_BUDGET', 'CREWLINE_BUDGET_TOKENS', true],
    ['CREWLINE_RATELIMIT_TPM', 'CREWLINE_RATE_LIMIT_TPM', true],
    ['OPENAI_MODLE', 'OPENAI_MODEL', false],
    ['CREWLINE_LOGLEVEL', 'CREWLINE_LOG_LEVEL', false],
  ])('%s is taken for %s, in a file and in the environment', (name, meant, stops) => {
    for (const found of [
      read({ '.env': `${name}=1` }),
      read({ [OWN]: `${name}=1` }),
      read({}, { [name]: '1' }),
    ])
      expect([/Did you mean (\w+)/.exec(found.said)?.[1], found.stops]).toEqual([meant, stops]);
  });

  test('is not seen in variables that exist for other reasons', () => {
    const names = `OPENAI_ORG_ID OPENAI_PROJECT_ID OPENAI_API_TYPE OPENAI_API_VERSION OPENAI_LOG OPENAI_ADMIN_KEY
      OPENAI_API_KEY_2 AZURE_OPENAI_API_KEY REDIS_URI CREWLINE_JOB CREWLINE_PHASE CREWLINE_HOME
      CREWLINE_GATEWAY_SERVICE_HOST CREWLINE_GATEWAY_PORT CREWLINE_REDIS_PORT CREWLINE_PORT_4600_TCP`;
    expect(read({}, Object.fromEntries(names.split(/\s+/).map((name) => [name, '1']))).said).toBe('');
  });

  test("stops nothing where the user's own endpoint holds, but does where a lower limit is lost", () => {
    expect(read({ [OWN]: MINE, '.env': 'OPENAI_API_BASE=http://app\nOPENAI_API_KEY=k' }).stops).toBe(false);
    expect(read({ [OWN]: 'CREWLINE_BUDGET_TOKENS=9000', '.env': 'CREWLINE_BUDGET_TOKEN=1' }).stops).toBe(
      true,
    );
  });
});

describe('a password in a URL', () => {
  const passwords = ['zq@xj/vk', 'zq@xj', 'zq/xj', '77/xj', 'zq#xj', 'zq@xj#vk', 'zq?xj', '77?xj'];

  test.each(passwords)('with unencoded signs, as %s, gets a message that holds none of it', (password) => {
    for (const [name, scheme] of [
      ['CREWLINE_REDIS_URL', 'redis'],
      ['CREWLINE_URL', 'http'],
      ['OPENAI_BASE_URL', 'https'],
    ]) {
      const files = { '.env': `${name}=${scheme}://user:${password}@host.test:1234` };
      expect(() => read(files)).toThrow(/^(?!.*(zq|xj|vk|77)).*password/);
    }
  });

  test('is accepted for Redis once it is encoded, and a path may hold @', () => {
    const variables = { REDIS_URL: 'redis://:zq%40xj%2F@host:1/2', OPENAI_BASE_URL: 'http://host:1/@cf/v1' };
    expect(read({}, variables).settings).toMatchObject(variables);
  });
});
