import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import * as z from 'zod';
import { estimateRequestTokens } from '../index.ts';
import { delta, DONE, fragment, refuse, says, stream } from '../testing/replies.ts';
import { historyAfter, outcomeOf, spec, testEndpoint } from '../testing/test-endpoint.ts';

async function bodyOf(overrides) {
  await using endpoint = await testEndpoint(says('Hi'));
  await endpoint.call(overrides);
  return endpoint.requests[0].body;
}

/** The assistant message as it goes back to its own model, and to another. */
async function replayOf(...events) {
  await using endpoint = await testEndpoint(stream(...events, DONE));
  const history = historyAfter(await endpoint.call());
  await endpoint.call({ history });
  await endpoint.call({ history, endpoint: { model: 'other' } });
  const [own, foreign] = endpoint.requests.slice(1).map(({ body }) => body.messages[2]);
  return { own, foreign, history };
}

const listing = fragment({ index: 0, id: 'call_1' }, 'list_files');
const user = (content) => ({ role: 'user', content });
const result = (callId, content) => ({ role: 'tool', callId, ok: true, content });
const calling = (ids, content = '') => ({
  role: 'assistant',
  content,
  calls: ids.map((id) => ({ id, name: 'list_files', arguments: {} })),
});

describe('a request', () => {
  it('holds nothing that was not asked for', async () => {
    expect(Object.keys(await bodyOf({ tools: [] }))).toEqual([
      'model',
      'messages',
      'stream',
      'stream_options',
    ]);
  });

  it("takes its own output cap over the endpoint's", async () => {
    expect((await bodyOf({ endpoint: { maxOutputTokens: 900 }, maxOutputTokens: 50 })).max_tokens).toBe(50);
  });

  it('reduces schemas to the keywords that every provider accepts', async () => {
    const node = z.object({ label: z.string().min(1) }).meta({ id: 'Node' });
    const tool = spec('plan', {
      count: z.int().positive().describe('How many').optional(),
      kind: z.union([z.literal('a'), z.literal('b')]),
      pattern: z.string().nullable(),
      nodes: z.array(node).max(3),
    });
    expect((await bodyOf({ tools: [tool] })).tools[0].function.parameters).toEqual({
      type: 'object',
      properties: {
        count: { type: 'integer', description: 'How many' },
        kind: { type: 'string', enum: ['a', 'b'] },
        pattern: { type: 'string' },
        nodes: {
          type: 'array',
          items: { type: 'object', properties: { label: { type: 'string' } }, required: ['label'] },
        },
      },
      required: ['kind', 'pattern', 'nodes'],
    });
  });

  it("keeps another program's schema whole, and reduces it only after a refusal", async () => {
    const properties = {
      labels: { type: 'object', additionalProperties: { type: 'string' } },
      id: { anyOf: [{ type: 'string' }, { type: 'integer', minimum: 1 }] },
      level: { type: 'integer', enum: [1, 2] },
    };
    const tools = [{ name: 'a__b', description: '', parameters: { type: 'object', properties } }];
    await using server = await testEndpoint(
      refuse(
        400,
        'Invalid JSON payload received. Unknown name "additionalProperties" at function_declarations[0]',
      ),
    );
    const { learned } = outcomeOf('adapt', await server.call({ tools }));
    await server.call({ tools, profile: learned });
    const [first, second] = server.requests.map(({ body }) => body.tools[0].function.parameters.properties);
    expect(first).toEqual(properties);
    expect(JSON.stringify(second)).not.toMatch(/anyOf|additionalProperties/);
  });

  it("holds an answer's schema until that is refused", async () => {
    await using server = await testEndpoint(refuse(400, 'response_format json_schema is not supported'));
    const result = await server.call({ answerSchema: { type: 'object' }, tools: [] });
    expect(server.requests[0].body.response_format.json_schema.schema).toEqual({ type: 'object' });
    expect(outcomeOf('adapt', result).learned).toEqual({ omitAnswerSchema: true });
  });
});

describe('what goes back to its own model only', () => {
  it.each(['reasoning_content', 'reasoning'])('%s, joined and under its own name', async (field) => {
    const { own, foreign, history } = await replayOf(
      delta({ [field]: 'a'.repeat(400) }),
      delta({ [field]: 'b' }),
      listing,
    );
    expect(own[field]).toBe(`${'a'.repeat(400)}b`);
    expect(Object.keys(foreign)).toEqual(['role', 'content', 'tool_calls']);
    expect(estimateRequestTokens({ system: '', history, tools: [] })).toBeGreaterThan(100);
  });

  it('a thought signature, in the place where it came', async () => {
    const extra_content = { google: { thought_signature: 'c2ln' } };
    const { own, foreign } = await replayOf(
      listing,
      delta({ tool_calls: [{ extra_content }] }),
      delta({ extra_content }),
    );
    expect(own).toMatchObject({ extra_content, tool_calls: [{ id: 'call_1', extra_content }] });
    expect(JSON.stringify(foreign)).not.toMatch(/c2ln|call_1/);
  });

  it('reasoning details, with fragments merged and encrypted items whole', async () => {
    const text = { type: 'reasoning.text', index: 0 };
    const sealed = ['A', 'B'].map((data) => ({ type: 'reasoning.encrypted', index: 0, data }));
    const details = [
      { ...text, text: 'Le' },
      { ...text, signature: 'c2ln' },
      { ...text, text: 't', signature: '' },
      ...sealed,
    ];
    const { own, foreign } = await replayOf(
      ...details.map((detail) => delta({ reasoning_details: [detail] })),
      listing,
    );
    expect(own.reasoning_details).toEqual([{ ...text, text: 'Let', signature: 'c2ln' }, ...sealed]);
    expect(foreign).not.toHaveProperty('reasoning_details');
  });
});

describe('the history on the wire', () => {
  it('gives every call an id of its own when the provider leaves them empty or reuses them', async () => {
    const reused = stream(
      fragment({ index: 0, id: 'list:0' }, 'list_files'),
      fragment({ index: 1, id: '' }, 'list_files'),
      DONE,
    );
    await using endpoint = await testEndpoint(reused);
    const history = [...historyAfter(await endpoint.call()), ...historyAfter(await endpoint.call())];
    await endpoint.call({ history });
    const ids = endpoint.requests[2].body.messages.flatMap((message) => message.tool_call_id ?? []);
    expect(ids).toEqual(['list:0', ...Array(3).fill(expect.stringMatching(/^[a-z0-9]{9}$/i))]);
    expect(new Set(ids).size).toBe(4);
    expect(new Set(history.flatMap((entry) => entry.callId ?? [])).size).toBe(4);
  });

  it('merges user entries, orders results by their calls, fills gaps and drops orphans', async () => {
    const history = [
      user('a'),
      user('b'),
      calling(['x', 'y', 'z']),
      result('y', ''),
      user('c'),
      result('x', 'X'),
      result('q', 'Q'),
      calling([]),
    ];
    const { messages } = await bodyOf({ history });
    expect(messages.slice(1).map(({ role, content }) => [role, content])).toEqual([
      ['user', 'a\n\nb'],
      ['assistant', null],
      ['tool', 'X'],
      ['tool', '(no output)'],
      ['tool', '(no result)'],
      ['user', 'c'],
    ]);
  });

  it('is valid for the strictest template, and keeps its prefix as it grows, whatever was stored', async () => {
    const id = fc.constantFrom('a', 'b', 'c');
    const words = fc.constantFrom('', 'x');
    const entry = fc.oneof(
      words.map(user),
      fc.tuple(id, words).map((pair) => result(...pair)),
      fc.tuple(fc.uniqueArray(id), words).map((pair) => calling(...pair)),
    );
    await using endpoint = await testEndpoint(says('Hi'));
    await fc.assert(
      fc.asyncProperty(fc.array(entry), async (history) => {
        await endpoint.call({ history, endpoint: { model: 'mistral-small' } });
        await endpoint.call({
          history: [...history, calling(['n']), result('n', 'N')],
          endpoint: { model: 'mistral-small' },
        });
        const [shorter, longer] = endpoint.requests.slice(-2).map(({ body }) => body.messages);
        const shape = shorter.map((message) => (message.tool_calls ? 'c' : message.role[0])).join('');
        expect(shape).toMatch(/^su((ct+)*au)*(ct+)*$/);
        const ids = shorter.flatMap((message) => message.tool_calls ?? []).map((call) => call.id);
        expect(shorter.flatMap((message) => message.tool_call_id ?? [])).toEqual([...new Set(ids)]);
        const kept = shorter.at(-1).content === 'Continue.' ? shorter.slice(0, -2) : shorter;
        expect(longer.slice(0, kept.length)).toEqual(kept);
      }),
      { seed: 1, numRuns: 60 },
    );
  });
});
