import { describe, expect, it } from 'vitest';
import { answer, refuse, says, stream } from './testing/replies.ts';
import { attempt, historyAfter, outcomeOf, testEndpoint } from './testing/test-endpoint.ts';

const viaResponses = { endpoint: { api: 'responses' } };
const reasoning = { type: 'reasoning', id: 'rs_1', summary: [], encrypted_content: 'c2VhbGVk' };
const message = {
  type: 'message',
  id: 'msg_1',
  role: 'assistant',
  status: 'completed',
  phase: 'commentary',
  content: [{ type: 'output_text', text: 'Reading.', annotations: [], logprobs: [] }],
};
const call = {
  type: 'function_call',
  id: 'fc_1',
  call_id: 'call_1',
  name: 'read_file',
  arguments: '{"path":"a"}',
};
const usage = { input_tokens: 30, output_tokens: 9, input_tokens_details: { cached_tokens: 10 } };
const output = [reasoning, message, call];
const textDelta = { type: 'response.output_text.delta', delta: 'Reading.' };
const itemsDone = output.map((item) => ({ type: 'response.output_item.done', item }));
const completed = stream(textDelta, ...itemsDone, {
  type: 'response.completed',
  response: { output, usage },
});
const needsResponses = refuse(
  400,
  "Function tools with reasoning_effort are not supported for m in /v1/chat/completions. Use /v1/responses or set reasoning_effort to 'none'.",
  { param: 'reasoning_effort' },
);

describe('the Responses API', () => {
  it.each([
    ['a stream', completed],
    [
      'a stream whose last event omits the output',
      stream(...itemsDone, { type: 'response.completed', response: { output: [], usage } }),
    ],
    ['a whole response', answer(200, { status: 'completed', error: null, output, usage })],
  ])('reads %s', async (_, responder) => {
    const shown = [];
    expect(await attempt(responder, { ...viaResponses, onText: (text) => shown.push(text) })).toMatchObject({
      outcome: { entry: { content: 'Reading.', calls: [{ name: 'read_file', arguments: { path: 'a' } }] } },
      usage: { inputTokens: 30, cachedTokens: 10, outputTokens: 9, estimated: false },
    });
    expect(shown).toEqual(['Reading.']);
  });

  it('stores nothing, and replays encrypted reasoning to its own model only', async () => {
    await using endpoint = await testEndpoint(completed);
    const history = historyAfter(await endpoint.call(viaResponses));
    await endpoint.call({ ...viaResponses, history, maxOutputTokens: 99 });
    await endpoint.call({ endpoint: { api: 'responses', model: 'other' }, history });
    const [, own, foreign] = endpoint.requests;
    expect(own.path).toBe('/v1/responses');
    expect(own.body).toMatchObject({
      store: false,
      include: ['reasoning.encrypted_content'],
      instructions: 'Be brief.',
      max_output_tokens: 99,
    });
    expect(own.body.tools[0]).toMatchObject({ type: 'function', name: 'read_file', strict: false });
    expect(own.body.input).toEqual([
      { role: 'user', content: 'Go.' },
      ...output,
      { type: 'function_call_output', call_id: 'call_1', output: 'ok' },
    ]);
    expect(JSON.stringify(foreign.body)).not.toMatch(/c2VhbGVk|rs_1|fc_1|msg_1/);
  });

  it.each([
    [
      'is cut off',
      {
        type: 'response.incomplete',
        response: { output, incomplete_details: { reason: 'max_output_tokens' } },
      },
      { entry: { calls: [{ problem: expect.stringContaining('cut off') }] } },
    ],
    [
      'is filtered',
      { type: 'response.incomplete', response: { incomplete_details: { reason: 'content_filter' } } },
      { reason: { code: 'model_refused' } },
    ],
    [
      'fails',
      {
        type: 'response.failed',
        response: { error: { code: 'rate_limit_exceeded', message: 'Try again in 2s.' } },
      },
      { kind: 'wait', waitMs: 2000 },
    ],
    [
      'sends an error event',
      { type: 'error', code: 'context_length_exceeded', message: 'No room' },
      { kind: 'shrink' },
    ],
    ['never ends', itemsDone[2], { kind: 'resend' }],
  ])('gives the outcome for a response that %s', async (_, ending, outcome) => {
    expect(await attempt(stream(textDelta, ending), viaResponses)).toMatchObject({
      outcome,
      usage: { requests: 1 },
    });
  });

  it('is learned when chat completions refuse tools with reasoning', async () => {
    await using endpoint = await testEndpoint((response, received) =>
      (received.path === '/v1/responses' ? completed : needsResponses)(response, received),
    );
    const { learned } = outcomeOf('adapt', await endpoint.call());
    expect(learned).toEqual({ api: 'responses' });
    expect((await endpoint.call({ profile: learned })).outcome.kind).toBe('reply');
  });

  it('gives way to chat completions without reasoning where it is absent or ruled out', async () => {
    await using endpoint = await testEndpoint((response, received) => {
      if (received.path === '/v1/responses') return answer(404, { detail: 'Not Found' })(response, received);
      return (received.body.reasoning_effort === 'none' ? says('Hi') : needsResponses)(response, received);
    });
    const absent = outcomeOf('adapt', await endpoint.call({ profile: { api: 'responses' } }));
    expect(absent.message).toContain('reasoning is off');
    expect((await endpoint.call({ profile: absent.learned })).outcome.kind).toBe('reply');
    const ruledOut = outcomeOf('adapt', await endpoint.call({ endpoint: { api: 'chat' } }));
    expect((await endpoint.call({ endpoint: { api: 'chat' }, profile: ruledOut.learned })).outcome.kind).toBe(
      'reply',
    );
  });
});
