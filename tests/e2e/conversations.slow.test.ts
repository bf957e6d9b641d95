import { complete, latch, ROOT, startCli, TestStack, until } from '@crewline/testing';
import { randomUUID } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';

const example = readFileSync(join(ROOT, 'examples/research/crewline.yaml'), 'utf8')
  .replace('args: [examples/', `args: [${ROOT}examples/`)
  .replace('mcpServers:\n', 'mcpServers:\n  absent:\n    command: no-such-program\n');
const config = `${example}
  librarian: { prompt: Quote the handbook., knowledge: handbook, tools: [absent], model: bookish, maxTurns: 2 }
`;

let stack;
let conversations;
beforeAll(async () => {
  const env = {
    CREWLINE_ACCESS_KEYS: 'owner:key-of-owner,other:key-of-other',
    CREWLINE_ACCESS_KEY: 'key-of-owner',
  };
  stack = await TestStack.start({ services: ['gateway', 'assistant', 'tool-executor'], config, env });
  conversations = stack.client.conversations;
});
afterAll(() => stack?.stop());

/** The marker opens the first message, and ties the conversation to its script. */
function scripted(script) {
  const marker = `Topic ${randomUUID()}`;
  stack.model.play(marker, script);
  return marker;
}
const say = (id, text) => conversations.say(id, text, { wait: 60 });
const sent = (marker) => stack.model.callsFor(marker).at(-1).body.messages;

test('ask streams one answer before its end, prints it once, and gives its usage', async () => {
  const end = latch();
  const marker = scripted(() => ({ text: 'Paris is \u001b[2Jthe capital.', until: end }));
  const cli = startCli(['ask', marker], { env: stack.cliEnv });
  await cli.printed(/the capital/);
  end.open();
  expect(await cli.exited).toBe(0);
  expect(cli.stdout).toBe('Paris is the capital.\n');
  expect(cli.stderr).toMatch(/1 model call, [\d,]+ tokens/);
});

test('chat chains tools, remembers, and goes on by its id after every service was killed', async () => {
  const marker = scripted(
    ({ turn, news }) =>
      [
        [['calculate', { expression: '15% of 80' }]],
        [['calculate', { expression: `${news} * 2` }]],
        `It is ${news}.`,
        [complete('You are welcome.')],
      ][turn] ?? 'I remember.',
  );
  const first = await stack.cli(['chat'], {
    input: `${marker}\r\n\r\nThanks\nquit\nNever sent\n`,
  });
  expect(first).toMatchObject({ status: 0, stdout: 'It is 24.\nYou are welcome.\n' });
  expect(first.stderr).toContain('calculate(15% of 80)');

  for (const service of ['gateway', 'assistant'] as const) await stack.kill(service);
  await Promise.all([stack.serve('gateway'), stack.serve('assistant')]);
  const [id] = /conv_\w+/.exec(first.stderr);
  const second = await stack.cli(['chat', id], { input: 'And now?' });
  expect(second).toMatchObject({ status: 0, stdout: 'I remember.\n' });
  const said = sent(marker).filter(({ role }) => role === 'user');
  expect(said.map(({ content }) => content)).toEqual([marker, 'Thanks', 'And now?']);
  expect((await conversations.get(id)).usage.requests).toBe(5);
});

test('its model and prompt are swapped, and its history compacted and reset, under one id and in the log', async () => {
  const marker = scripted(({ body }) => (body.tools ? 'Noted.' : `${marker} is about otters.`));
  const { id } = await conversations.start();
  await say(id, `${marker}: a long story`);
  await conversations.change(id, { model: 'bigger', system: 'Speak like a pirate.' });
  await say(id, 'More');
  expect(stack.model.callsFor(marker).at(-1).agent).toBe('bigger');
  expect(sent(marker)[0].content).toMatch(/^Speak like a pirate\./);

  await conversations.change(id, { history: 'compact' });
  await say(id, 'After the summary');
  expect(JSON.stringify(sent(marker))).toMatch(/about otters.*After the summary/);
  expect(JSON.stringify(sent(marker))).not.toMatch(/long story|Noted/);

  await conversations.change(id, { history: 'reset' });
  await say(id, `${marker}: afresh`);
  expect(sent(marker).slice(1)).toEqual([{ role: 'user', content: `${marker}: afresh` }]);
  expect((await stack.log({ id })).map(({ metadata }) => metadata.event)).toEqual(
    expect.arrayContaining(['model_changed', 'system_changed', 'history_compacted', 'history_reset']),
  );
});

test('a message that comes in mid-answer is answered next, and a cancel stops only the answer', async () => {
  const held = latch();
  const marker = scripted(({ turn, news }) => {
    if (news.endsWith('Hang')) return new Promise(() => {});
    return turn === 0 ? held : `Heard: ${news}`;
  });
  const { id } = await conversations.start({ text: marker });
  await until(() => stack.model.callsFor(marker).length === 1);
  await conversations.say(id, 'Second');
  await expect(conversations.change(id, { history: 'reset' })).rejects.toMatchObject({
    problem: { code: 'conversation_busy' },
  });
  held.open('First answer');
  expect(await conversations.get(id, { wait: 60 })).toMatchObject({
    status: 'idle',
    answer: 'Heard: Second',
  });

  await conversations.say(id, 'Hang');
  await until(() => stack.model.callsFor(marker).length === 3);
  expect(await conversations.cancel(id)).toMatchObject({ status: 'idle', answer: null });
  await stack.model.callsFor(marker)[2].closed;
  expect((await say(id, 'Again')).answer).toMatch(/Hang\s+\(I stopped you here.*\s+Again$/);
});

test('a model that does not exist pauses it, and another takes the question up', async () => {
  const missing = { status: 404, error: { message: 'The model does not exist', code: 'model_not_found' } };
  const marker = scripted(({ agent }) => (agent === 'nope' ? missing : 'Here.'));
  const input = `${marker}\n/budget lots\n/model other\n/model\n`;
  const { status, stdout, stderr } = await stack.cli(['chat', '--model', 'nope'], { input });
  expect({ status, stdout }).toEqual({ status: 0, stdout: 'Here.\n' });
  expect(stderr).toMatch(/Paused \(model_not_found\)[^]*\/budget TOKENS[^]*changed to other[^]*\nother\n/);
});

test('it pauses at its budget, and goes on with a larger one', async () => {
  const marker = scripted(() => 'Yes.');
  const { id } = await conversations.start({ budget: { tokens: 10 } });
  await say(id, marker);
  expect(await say(id, 'More')).toMatchObject({ status: 'paused', reason: { code: 'budget_exhausted' } });
  await conversations.resume(id, { tokens: 100_000 });
  expect(await conversations.get(id, { wait: 60 })).toMatchObject({ status: 'idle', answer: 'Yes.' });
});

test('the research example chains look-ups over MCP and a calculation', async () => {
  const marker = scripted(({ turn, news }) => {
    if (turn === 0) return ['Jupiter', 'Earth'].map((name) => ['facts__look_up_planet', { name }]);
    const [jupiter, earth] = [...news.matchAll(/DiameterKm":(\d+)/g)].map(([, km]) => km);
    return turn === 1 ? [['calculate', { expression: `round(${jupiter} / ${earth})` }]] : `About ${news}.`;
  });
  const answer = await stack.cli(['ask', '--agent', 'researcher', marker]);
  expect(answer).toMatchObject({ status: 0, stdout: 'About 11.\n' });
});

test('an agent searches its documents, hears of no tool that it lacks, and outlives its turn limit', async () => {
  mkdirSync(join(stack.folder, 'handbook'));
  writeFileSync(join(stack.folder, 'handbook/leave.md'), '# Leave\nEveryone has 28 days of leave.\n');
  const marker = scripted(
    ({ turn }) =>
      [[['search_knowledge', { query: 'days of leave' }]], [['run_command', { command: 'id' }]]][turn] ??
      'Yes.',
  );
  const { id } = await conversations.start({ agent: 'librarian' });
  expect(await say(id, marker)).toMatchObject({
    status: 'idle',
    answer: null,
    reason: { code: 'max_turns' },
  });
  const log = (await stack.log({ id })).map(({ content }) => content).join('\n');
  expect(log).toMatch(/absent cannot be reached[^]*leave\.md[^]*28 days[^]*no tool named "run_command"/);
  expect(await say(id, 'Go on')).toMatchObject({ answer: 'Yes.', reason: null, model: 'bookish' });
});

test("a conversation is its key's alone, is no job, and can be deleted", async () => {
  const { id } = await conversations.start({ text: scripted(() => 'Secret.') });
  await conversations.get(id, { wait: 60 });
  const asOther = (path) =>
    fetch(`${stack.url}${path}`, { headers: { authorization: 'Bearer key-of-other' } });
  for (const rest of ['', '/messages', '/deltas'])
    expect((await asOther(`/v1/conversations/${id}${rest}`)).status).toBe(404);
  for (const path of ['/v1/conversations', '/v1/messages'])
    expect((await (await asOther(path)).json()).items).toEqual([]);
  expect((await stack.client.messages(null, { limit: 1000 })).items.some(({ jobId }) => jobId === id)).toBe(
    true,
  );
  await expect(stack.client.job(id)).rejects.toMatchObject({ problem: { status: 404 } });
  expect((await stack.client.jobs()).items).toEqual([]);
  await expect(conversations.start({ agent: 'coder' })).rejects.toThrow(
    /agent must be one of: assistant, desktop/,
  );

  await stack.client.remove(id);
  await expect(conversations.get(id)).rejects.toMatchObject({ problem: { code: 'conversation_not_found' } });
  expect((await conversations.list()).items.map((item) => item.id)).not.toContain(id);
});
