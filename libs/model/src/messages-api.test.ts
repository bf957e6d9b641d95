import { describe, expect, test } from 'vitest';
import { requestOptions } from './http/transport.ts';
import { wireRequest } from './request/wire-request.ts';
import { answer, calls, delta, DONE, finish, fragment, says, stream } from './testing/replies.ts';
import { attempt, historyAfter, outcomeOf, TEST_KEY, testEndpoint } from './testing/test-endpoint.ts';

const endpoint = { api: 'messages', model: 'claude-test' };
const start = (usage) => ({ type: 'message_start', message: { content: [], usage } });
const open = (index, block) => ({ type: 'content_block_start', index, content_block: block });
const add = (index, fields) => ({ type: 'content_block_delta', index, delta: fields });
const end = (reason) => [
  { type: 'message_delta', delta: { stop_reason: reason }, usage: { output_tokens: 40 } },
  { type: 'message_stop' },
];
const refusal = (status, type, message, headers?) =>
  answer(status, { type: 'error', error: { type, message } }, headers);
const thinksAndCalls = stream(
  start({
    input_tokens: 10,
    cache_read_input_tokens: 2000,
    cache_creation_input_tokens: 300,
    output_tokens: 1,
  }),
  open(0, { type: 'thinking', thinking: '' }),
  add(0, { type: 'thinking_delta', thinking: 'Look ' }),
  add(0, { type: 'thinking_delta', thinking: 'first.' }),
  add(0, { type: 'signature_delta', signature: 'sig' }),
  open(1, { type: 'tool_use', id: 'toolu_1', name: 'read_file', input: {} }),
  add(1, { type: 'input_json_delta', partial_json: '{"path":' }),
  add(1, { type: 'input_json_delta', partial_json: '"a"}' }),
  open(2, { type: 'redacted_thinking', data: 'opaque' }),
  open(3, { type: 'tool_use', id: 'toolu_2', name: 'list_files', input: {} }),
  ...end('tool_use'),
);
const marks = (body) => JSON.stringify(body).split('cache_control').length - 1;

test("Anthropic's address gets the Messages API and its key header, unless a format is set", () => {
  const anthropic = { baseUrl: 'https://api.anthropic.com/v1', apiKey: 'k', model: 'claude-test' };
  const request = { endpoint: anthropic, profile: {}, system: '', history: [], tools: [] };
  const { path, profile } = wireRequest(request);
  expect(path).toBe('/messages');
  expect(requestOptions(anthropic, profile).headers).toMatchObject({ 'x-api-key': 'k', authorization: null });
  expect(wireRequest({ ...request, endpoint: { ...anthropic, api: 'chat' } }).path).toBe('/chat/completions');
});

test('a streamed reply gives its calls, and counts cached input as input', async () => {
  await using server = await testEndpoint(thinksAndCalls);
  const result = await server.call({ endpoint });
  expect(outcomeOf('reply', result).entry.calls).toMatchObject([
    { name: 'read_file', arguments: { path: 'a' } },
    { name: 'list_files', arguments: {} },
  ]);
  expect(result.usage).toMatchObject({
    inputTokens: 2310,
    cachedTokens: 2000,
    outputTokens: 40,
    estimated: false,
  });
  expect(result.bill.cacheWriteTokens).toBe(300);
  expect(server.requests[0]).toMatchObject({
    path: '/v1/messages',
    headers: { 'x-api-key': TEST_KEY, 'anthropic-version': '2023-06-01' },
    body: { max_tokens: 32_000 },
  });
});

test('a reply that is not streamed is read too', async () => {
  const content = [
    { type: 'text', text: 'Hi' },
    { type: 'tool_use', id: 't', name: 'read_file', input: { path: 'a' } },
  ];
  const result = await attempt(answer(200, { content, stop_reason: 'tool_use' }), { endpoint });
  expect(outcomeOf('reply', result).entry).toMatchObject({
    content: 'Hi',
    calls: [{ arguments: { path: 'a' } }],
  });
});

test('thinking goes back in its place, until something before it changes', async () => {
  await using server = await testEndpoint(thinksAndCalls);
  const history = historyAfter(await server.call({ endpoint }));
  await server.call({ endpoint, history });
  await server.call({ endpoint, history: [{ role: 'user', content: 'Compacted.' }, ...history.slice(1)] });
  const [, same, changed] = server.requests.map(({ body }) => body.messages[1]?.content);
  expect(same).toMatchObject([
    { type: 'thinking', thinking: 'Look first.', signature: 'sig' },
    { type: 'tool_use', id: 'toolu_1' },
    { type: 'redacted_thinking', data: 'opaque' },
    { type: 'tool_use', id: 'toolu_2' },
  ]);
  expect(changed.map(({ type }) => type)).toEqual(['tool_use', 'tool_use']);
});

test('an effort becomes adaptive thinking, or a budget for a model that refuses that', async () => {
  await using server = await testEndpoint(
    refusal(400, 'invalid_request_error', 'adaptive thinking is not supported on this model'),
  );
  const thinking = { ...endpoint, reasoningEffort: 'medium', temperature: 0.2 };
  const { learned } = outcomeOf('adapt', await server.call({ endpoint: thinking }));
  await server.call({ endpoint: thinking, profile: learned });
  const [first, second] = server.requests.map(({ body }) => body);
  expect(first).toMatchObject({ thinking: { type: 'adaptive' }, output_config: { effort: 'medium' } });
  expect(second.thinking).toEqual({ type: 'enabled', budget_tokens: 8192 });
  expect([first.temperature, second.output_config]).toEqual([undefined, undefined]);
});

const invalid = (message) => refusal(400, 'invalid_request_error', message);
test.for([
  ['an overload', refusal(529, 'overloaded_error', 'Overloaded'), { kind: 'resend' }],
  [
    'an overload inside a stream',
    stream(start({}), { type: 'error', error: { type: 'overloaded_error', message: 'Overloaded' } }),
    { kind: 'resend' },
  ],
  [
    'a stream that ends early',
    stream(start({}), open(0, { type: 'text', text: 'Half' })),
    { kind: 'resend' },
  ],
  [
    'a wrong key',
    refusal(401, 'authentication_error', 'invalid x-api-key'),
    { reason: { code: 'model_auth' } },
  ],
  [
    'an unknown model',
    refusal(404, 'not_found_error', 'model: claude-test'),
    { reason: { code: 'model_not_found' } },
  ],
  [
    'too little credit',
    invalid('Your credit balance is too low to access the Anthropic API.'),
    { reason: { code: 'model_quota' } },
  ],
  [
    'a spent usage limit',
    invalid('You have reached your specified API usage limits.'),
    { reason: { code: 'model_quota' } },
  ],
  [
    'a prompt that is too long',
    invalid('prompt is too long: 210000 tokens > 200000 maximum'),
    { kind: 'shrink', limitTokens: 200_000 },
  ],
  [
    'an output cap that is too large',
    invalid('max_tokens: 32000 > 8192, which is the maximum allowed number of output tokens'),
    { learned: { largestCap: 8192 } },
  ],
  [
    'a request of too many bytes',
    refusal(413, 'request_too_large', 'Request exceeds the maximum size'),
    { kind: 'shrink' },
  ],
  [
    'a rate limit',
    refusal(429, 'rate_limit_error', 'Slow down', { 'retry-after': '7' }),
    { kind: 'wait', waitMs: 7000 },
  ],
  ['a refusal to answer', stream(start({}), ...end('refusal')), { reason: { code: 'model_refused' } }],
  [
    'a reply that fills the window',
    stream(start({}), ...end('model_context_window_exceeded')),
    { kind: 'shrink' },
  ],
])('%s has its outcome', async ([, responder, outcome]) => {
  expect((await attempt(responder, { endpoint })).outcome).toMatchObject(outcome);
});

test('its rate-limit headers give the limits, and when a spent one is back', async () => {
  const headers = {
    'anthropic-ratelimit-requests-limit': '50',
    'anthropic-ratelimit-input-tokens-limit': '30000',
    'anthropic-ratelimit-input-tokens-remaining': '0',
    'anthropic-ratelimit-input-tokens-reset': new Date(Date.now() + 600_000).toISOString(),
  };
  const result = await attempt(refusal(429, 'rate_limit_error', 'Slow down', headers), { endpoint });
  expect(result.announced).toEqual({ requestsPerMinute: 50, tokensPerMinute: 30_000 });
  expect(outcomeOf('wait', result).waitMs).toBeGreaterThan(300_000);
});

describe('Claude behind a gateway', () => {
  test('gets cache breakpoints, and no other model does', async () => {
    await using server = await testEndpoint(calls('list_files', '{}'));
    const history = historyAfter(await server.call());
    await server.call({ history, endpoint: { model: 'anthropic/claude-test' } });
    expect(server.requests.map(({ body }) => marks(body))).toEqual([0, 3]);
    expect(server.requests[1].body.messages.at(-1)).toMatchObject({
      role: 'tool',
      content: [{ text: 'ok', cache_control: { type: 'ephemeral' } }],
    });
  });

  test('is known under another name by its reply', async () => {
    const result = await attempt(stream({ model: 'claude-test', ...delta({ content: 'Hi' }, 'stop') }, DONE));
    expect(result.noticed).toEqual({ isClaude: true });
    expect((await attempt(says('Hi'))).noticed).toBeUndefined();
  });

  test('gets no breakpoints once they are refused', async () => {
    const result = await attempt(invalid('Unknown field: cache_control'), {
      endpoint: { model: 'claude-test' },
    });
    expect(outcomeOf('adapt', result).learned).toEqual({ omitCacheMarks: true });
  });

  test.for(['', 'Look first.'])("gets LiteLLM's thinking blocks back whole (%#)", async (besideSignature) => {
    const thought = (thinking, signature = '') =>
      delta({ thinking_blocks: [{ type: 'thinking', thinking, signature }] });
    const call = fragment({ index: 0, id: 'c' }, 'list_files', '{}');
    await using server = await testEndpoint(
      stream(
        thought('Look '),
        thought('first.'),
        thought(besideSignature, 'sig'),
        call,
        finish('tool_calls'),
        DONE,
      ),
    );
    await server.call({ history: historyAfter(await server.call()) });
    expect(server.requests[1].body.messages[2].thinking_blocks).toEqual([
      { type: 'thinking', thinking: 'Look first.', signature: 'sig' },
    ]);
  });
});
