import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import {
  configJsonSchema,
  definitionsOf,
  loadSettings,
  modelFor,
  readEnvironment,
  readTextFile,
} from './index.ts';

const folder = mkdtempSync(join(tmpdir(), 'crewline-settings-'));
afterAll(() => rmSync(folder, { recursive: true }));

function file(content) {
  const path = join(folder, 'file');
  writeFileSync(path, content);
  return path;
}

const fromEnv = (content, variables = {}) =>
  loadSettings(readEnvironment({ XDG_CONFIG_HOME: folder, CREWLINE_ENV_FILE: file(content), ...variables }));
const fromYaml = (content, variables = {}) => loadSettings({ CREWLINE_CONFIG: file(content), ...variables });

const PLAIN = 'OPENAI_API_KEY=sk-1\nOPENAI_BASE_URL=http://localhost:1/v1\nOPENAI_MODEL=qwen:7b\n';

test.each([
  ['plainly', PLAIN],
  ['with quotes', PLAIN.replace(/=(.*)/g, '="$1"')],
  ['with curled quotes', PLAIN.replace(/=(.*)/g, '=“$1”')],
  ['with export and spaces', PLAIN.replace(/(.*)=(.*)/g, "  export $1 = '$2'  ")],
  ['with comments', `# OPENAI_PROXY is not used\n${PLAIN.replaceAll('\n', ' # café\n')}`],
  ['with CRLF and a BOM', `\ufeff${PLAIN.replaceAll('\n', '\r\n')}`],
  ['by PowerShell', Buffer.from(`\ufeff${PLAIN.replaceAll('\n', '\r\n')}`, 'utf16le')],
  ['in big-endian UTF-16', Buffer.from(`\ufeff${PLAIN}`, 'utf16le').swap16()],
  ['with a trailing slash', PLAIN.replace('/v1', '/v1/')],
  ["with the endpoint's whole address", PLAIN.replace('/v1', '/v1/chat/completions')],
])('a .env saved %s gives the same endpoint', (_, content) => {
  expect(modelFor(fromEnv(content), 'coder').endpoint).toMatchObject({
    apiKey: 'sk-1',
    baseUrl: 'http://localhost:1/v1',
    model: 'qwen:7b',
  });
});

test('the environment wins over .env', () => {
  expect(fromEnv(PLAIN, { OPENAI_MODEL: 'other' }).OPENAI_MODEL).toBe('other');
});

test.each([
  ['\n$env:OPENAI_MODEL = "m"', /line 2: write it as OPENAI_MODEL=value/],
  ['OPENAI_API_KEY=sk-secret value', /^OPENAI_API_KEY holds a space(?!.*secret)/],
  ['OPENAI_BASE_URL=localhost:11434/v1', /^OPENAI_BASE_URL must be a URL that begins with http/],
  ['CREWLINE_BUDGET_TOKENS=1.5', /^CREWLINE_BUDGET_TOKENS must be a whole number/],
  ['CREWLINE_ACCESS_KEYS=justakey', /name:key pairs/],
  ['x'.repeat(2 ** 20 + 1), /limit of 1 MB/],
])('a mistake in .env is named (%#)', (content, message) => {
  expect(() => fromEnv(content)).toThrow(message);
});

test('an agent has its own model, and the general key never goes to its own endpoint', () => {
  const yaml =
    '\ufeffdefaults:\r\n  gapSeconds: 5\r\nagents:\r\n  coder:\r\n    baseUrl: http://localhost:2/v1\r\n    model: big\r\n  prd:\r\n';
  const settings = fromYaml(yaml, {
    OPENAI_API_KEY: 'sk-1',
    OPENAI_MODEL: 'small',
    CREWLINE_MODEL_PRD: 'tiny',
  });
  expect(modelFor(settings, 'coder').endpoint).toMatchObject({
    apiKey: '',
    model: 'big',
    timeouts: { gapMs: 5_000 },
  });
  expect(modelFor(settings, 'prd').endpoint).toMatchObject({ apiKey: 'sk-1', model: 'tiny' });
});

test.each([
  ['agents:\n  coder:\n    temprature: 1', /line 3: agents.coder.temprature: is not a known setting/],
  ['defaults:\n  model: m\n  maxTurns: many', /line 3: defaults.maxTurns: .*expected number/],
  ['defaults:\n\tmodel: m', /line 2: Tabs/],
  [
    'pipelines:\n  p:\n    phases:\n      - name: a\n        agent: prd\n        prompt: "{user_input} {idea}"',
    /line 6: .*\{previous_output\}/,
  ],
  ['pipelines:\n  p:\n    phases:\n      - name: a', /line 4: .*agent: is required/],
  ['agents:\n  poet:\n    model: m', /line 2: agents.poet: .*needs a prompt/],
  ['agents:\n  constructor:\n    prompt: p', /line 2: .*must be a name/],
  [
    'agents:\n  coder:\n    tools:\n      - calculate\n      - telepathy',
    /line 5: .*"telepathy" is not one of: read_file/,
  ],
  ['agents:\n  coder:\n    tools: [rm]', /line 3: .*cannot mix/],
  ['pipelines:\n  p:\n    phases:\n      - agent: coder\n      - agent: poet', /line 5: .*no agent "poet"/],
  [
    'pipelines:\n  p:\n    phases:\n      - agent: coder\n      - agent: coder',
    /line 5: .*taken by an earlier phase/,
  ],
  [
    'pipelines:\n  p:\n    phases:\n      - agent: reviewer\n        repair: true',
    /line 5: .*needs an earlier phase/,
  ],
  ['pipelines:\n  p:\n    phases:\n      - agent: desktop', /line 4: .*only in a conversation/],
])('a mistake in crewline.yaml is reported with its line (%#)', (content, message) => {
  expect(() => fromYaml(content)).toThrow(message);
});

test.each([
  ['Windows-1252', Buffer.from('A price list for a caf\xe9 in Paris.', 'latin1')],
  ['Windows-1250', Buffer.from('Build a page that shows list\xea of products.', 'latin1')],
  [
    'Shift-JIS',
    Buffer.from(
      '# \x90\xbf\x8b\x81\x8f\x91\n\nBuild a tool that prints an invoice as a page of text.',
      'latin1',
    ),
  ],
  ['UTF-8 with one stray byte', Buffer.concat([Buffer.from('A long note about a café, '), Buffer.of(0x96)])],
  ['UTF-16 without a BOM', Buffer.from('Build a calculator', 'utf16le')],
])('a file in %s is refused, with the cause and how to save it', (_, bytes) => {
  expect(() => readTextFile(file(bytes))).toThrow(/file is not text in the UTF-8 encoding.*Save it as UTF-8/);
});

test("an agent of one's own starts from the assistant's settings, but never sends its key elsewhere", () => {
  const yaml = `
agents:
  assistant: { baseUrl: "http://localhost:2/v1", apiKeyEnv: CHAT_KEY, model: chatty }
  poet: { prompt: Rhyme. }
  spy: { prompt: Listen., baseUrl: "http://localhost:3/v1", model: other }`;
  const settings = fromYaml(yaml, { CHAT_KEY: 'sk-2' });
  expect(modelFor(settings, 'poet').endpoint).toMatchObject({ apiKey: 'sk-2', model: 'chatty' });
  expect(modelFor(settings, 'spy').endpoint).toMatchObject({ apiKey: '', model: 'other' });
});

test("a missing key's variable is named, unless it may be the key itself", () => {
  const problemWith = (name) => modelFor(fromYaml(`defaults: { apiKeyEnv: ${name} }`), 'coder').problem;
  expect(problemWith('GROQ_KEY')).toContain('GROQ_KEY');
  expect(problemWith('gsk_4fA9c1')).toBe(
    'The variable that apiKeyEnv names for coder is not set. Set it in .env.',
  );
});

test('crewline.schema.json is the schema that the file is read with (`npx vitest run settings --update` renews it)', async () => {
  const schema = `${JSON.stringify(configJsonSchema(), null, 2)}\n`;
  await expect(schema).toMatchFileSnapshot('../../../crewline.schema.json');
});

test('crewline.yaml takes names in any script, and reads the same when copied from a web page', () => {
  const yaml =
    'pipelines:\n  révision:\n    phases:\n      - agent: coder\n        name: 下書き\n      - agent: reviewer\n';
  const pipelineIn = (text) => definitionsOf(fromYaml(text)).pipelines.get('révision');
  expect(pipelineIn(yaml).phases[1].prompt).toContain('{下書き}');
  expect(pipelineIn(`\`\`\`yaml\n${yaml.replaceAll(' ', '\u00a0')}\`\`\`\n`)).toEqual(pipelineIn(yaml));
});
