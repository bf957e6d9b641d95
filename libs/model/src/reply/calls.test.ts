import { describe, expect, it } from 'vitest';
import * as z from 'zod';
import { TEXT_CALL_FORM } from '../request/text-protocol.ts';
import { calls, delta, DONE, finish, fragment, refuse, says, stream, usage } from '../testing/replies.ts';
import { attempt, historyAfter, outcomeOf, spec, testEndpoint } from '../testing/test-endpoint.ts';

const callsOf = async (responder, overrides?) =>
  outcomeOf('reply', await attempt(responder, overrides)).entry.calls;
const READ = '{"name":"read_file","arguments":{"path":"a"}}';
const notRun = (words) => ({ arguments: {}, problem: expect.stringContaining(words) });

describe('arguments', () => {
  const tools = [
    spec('edit', {
      text: z.string().optional(),
      count: z.number().optional(),
      all: z.boolean().optional(),
      parent: z.string().nullish(),
      either: z.union([z.string(), z.number()]).optional(),
      edits: z.array(z.object({ line: z.int(), note: z.string().optional() })).optional(),
    }),
  ];

  it.each([
    ['empty text', '', {}],
    ['null', 'null', {}],
    ['nothing', undefined, {}],
    ['an object', { text: 'a' }, { text: 'a' }],
    ['JSON encoded twice', JSON.stringify('{"count":2}'), { count: 2 }],
    ['an encoded array', { edits: '[{"line":"3","note":null}]' }, { edits: [{ line: 3 }] }],
    ['quoted numbers and booleans', { count: '3', all: 'True' }, { count: 3, all: true }],
    ['null for optional fields', { text: null, count: '', parent: null }, { parent: null }],
    ['JSON in fields that take text', { text: '{"a":1}', either: '3' }, { text: '{"a":1}', either: '3' }],
    ['what cannot be fixed', { count: 'many', extra: '1' }, { count: 'many', extra: '1' }],
  ])('reads %s by the schema', async (_, written, expected) => {
    const [call] = await callsOf(calls('edit', written), { tools });
    expect([call.arguments, call.problem]).toEqual([expected, undefined]);
  });

  it.each(['{"path":"a"}{"path":"b"}', '{"action": list"}', '["a"]', '{"path":"a"'])(
    'does not let %s run',
    async (written) => {
      expect(await callsOf(calls('read_file', written))).toMatchObject([notRun('JSON')]);
    },
  );

  it.each([
    ['the finish reason', '{"path":"a","content":"expo', 'length'],
    ['the finish reason, though the server closed the JSON', '{"path":"a","content":"expo"}', 'length'],
    ['the token count', '{"path":"a","content":"expo', 'tool_calls'],
  ])('knows a cut-off call by %s, and sends valid JSON back', async (_, written, reason) => {
    const events = [
      fragment({ index: 0 }, 'list_files', '{}'),
      fragment({ index: 1 }, 'write_file', written),
    ];
    const counted = { usage: usage(9, reason === 'length' ? 40 : 50) };
    await using endpoint = await testEndpoint(stream(...events, finish(reason), counted));
    const first = await endpoint.call({ maxOutputTokens: 50 });
    const [whole, cut] = outcomeOf('reply', first).entry.calls;
    expect(whole.problem).toBeUndefined();
    expect(cut).toMatchObject(notRun('cut off'));
    await endpoint.call({ history: historyAfter(first) });
    expect(endpoint.requests[1].body.messages[2].tool_calls[1].function.arguments).toBe('{}');
  });

  it.each(['read_file<|channel|>commentary', 'functions.read_file'])('cleans the name %s', async (name) => {
    expect(await callsOf(calls(name, '{"limit":"2"}'))).toMatchObject([
      { name: 'read_file', arguments: { limit: 2 } },
    ]);
  });
});

describe('calls written as text', () => {
  it.each([
    `<tool_call>${READ}</tool_call>`,
    `I will read it.\n<tool_call>\n${READ}`,
    `<tool_call>\n\`\`\`json\n${READ}\n\`\`\`\n</tool_call>`,
    '<tool_call>\n<function=read_file>\n<parameter=path>\na\n</parameter>\n</function>\n</tool_call>',
    '<function=read_file><parameter=path>a</parameter>',
    '<function=read_file>\n<parameter=path>\na\n</function>',
    '<function=read_file>{"path":"a"}</function>',
    '<tool_call>read_file\n<arg_key>path</arg_key>\n<arg_value>a</arg_value>\n</tool_call>',
    '<function_calls>\n<invoke name="read_file">\n<parameter name="path">a</parameter>\n</invoke>\n</function_calls>',
    `Reading it now.\n\`\`\`json\n${READ}\n\`\`\``,
    `<tools>${READ}</tools>`,
    READ,
    `[TOOL_CALLS][${READ}]`,
    '[TOOL_CALLS]read_file[ARGS]{"path":"a"}',
    '<|python_tag|>{"name":"read_file","parameters":{"path":"a"}}<|eom_id|>',
    '<|channel|>commentary to=functions.read_file <|constrain|>json<|message|>{"path":"a"}<|call|>',
    '<|tool_calls_section_begin|><|tool_call_begin|>functions.read_file:0<|tool_call_argument_begin|>{"path":"a"}<|tool_call_end|><|tool_calls_section_end|>',
  ])('recovers %j', async (text) => {
    const { entry } = outcomeOf('reply', await attempt(says(text)));
    expect(entry.calls).toMatchObject([{ name: 'read_file', arguments: { path: 'a' } }]);
    expect(entry.content).toMatch(/^[\w .]*$/);
  });

  it('keeps markup that is part of a file', async () => {
    const content = 'a </think> b </tool_call> c </parameter> d\n  <tool_call>{}';
    const json = JSON.stringify({ name: 'write_file', arguments: { content } });
    const xml = `<function=write_file>\n<parameter=content>\n${content}\n</parameter>\n</function>`;
    for (const text of [`<tool_call>${json}</tool_call>`, xml]) {
      expect(await callsOf(says(text))).toMatchObject([{ arguments: { content } }]);
    }
  });

  it.each([
    `For example:\n\`\`\`json\n${READ}\n\`\`\``,
    `Write \`<tool_call>${READ}</tool_call>\` to read a file.`,
    '<tool_call>{"name":"browse","arguments":{}}</tool_call>',
  ])('asks for a real call after %j', async (text) => {
    expect(outcomeOf('correct', await attempt(says(text))).note).toContain('read_file');
  });

  it.each([
    '```json\n{"name":"calculator","arguments":["a"]}\n```',
    '{"name":"read_file","version":"1.0.0"}',
    'The parser looks for <tool_call> and <function=name> in its input.',
  ])('leaves %j as an answer', async (text) => {
    expect(outcomeOf('reply', await attempt(says(text))).entry).toMatchObject({ content: text, calls: [] });
  });

  it('looks for none beside a native call', async () => {
    const responder = stream(
      delta({ content: `<tool_call>${READ}</tool_call>` }),
      fragment({}, 'list_files'),
      DONE,
    );
    expect(await callsOf(responder)).toMatchObject([{ name: 'list_files' }]);
  });

  it.each([
    '<tool_call>{"name":"write_file","arguments":{"path":"a","content":"expo',
    '<function=write_file><parameter=path>a</parameter><parameter=content>expo',
  ])('does not let the unfinished %j run', async (text) => {
    expect(await callsOf(says(text, 'length'))).toMatchObject([{ name: 'write_file', ...notRun('cut off') }]);
    expect(await callsOf(says(text))).toMatchObject([{ name: 'write_file', ...notRun('Not run') }]);
  });

  it('carries a whole exchange in the text protocol, and drops what follows an invented result', async () => {
    const invented = `<tool_result>fiction</tool_result><tool_call>${READ}</tool_call>`;
    await using endpoint = await testEndpoint(says(`Reading.\n<tool_call>${READ}</tool_call>${invented}`));
    const first = await endpoint.call({ endpoint: { toolCalls: 'text' } });
    await endpoint.call({ endpoint: { toolCalls: 'text' }, history: historyAfter(first) });
    expect(endpoint.requests[1].body).not.toHaveProperty('tools');
    expect(endpoint.requests[1].body.messages).toEqual([
      { role: 'system', content: expect.stringMatching(/^Be brief\.[^]*"write_file"[^]*<tool_call>/) },
      { role: 'user', content: 'Go.' },
      { role: 'assistant', content: `Reading.\n<tool_call>${READ}</tool_call>` },
      { role: 'user', content: '<tool_result name="read_file">\nok\n</tool_result>' },
    ]);
  });

  it("does not take a copy of the text protocol's form for a call, nor show it as one", async () => {
    await using endpoint = await testEndpoint(says(TEXT_CALL_FORM));
    const copied = await endpoint.call({ endpoint: { toolCalls: 'text' } });
    expect(outcomeOf('reply', copied).entry.calls).toMatchObject([notRun('Not run')]);
    await endpoint.call({ endpoint: { toolCalls: 'text' }, history: historyAfter(copied) });
    expect(endpoint.requests[1].body.messages[2].content).toBe('(a call that could not be read)');
  });

  it.each([
    ['<tool_call>\n  <idea>Print Hello</idea>\n</tool_call>', 'correct'],
    ['Done. The parser now skips a <tool_call> tag.', 'reply'],
    ['It reads this:\n```\n<tool_call>\n```', 'reply'],
  ])('in the text protocol, takes %j as a case of %s', async (text, kind) => {
    const { outcome } = await attempt(says(text), { endpoint: { toolCalls: 'text' } });
    expect(outcome.kind).toBe(kind);
  });
});

describe('calls that the server refuses to pass on', () => {
  const fields = (generation) => ({ code: 'tool_use_failed', failed_generation: generation });
  const error = { message: "missing properties: 'path'", ...fields(READ), status_code: 400 };

  it.each([
    ['as a 400', refuse(400, error.message, fields(READ))],
    ['inside a stream', stream(delta({ reasoning: 'hm' }), 'event: error\n', { error })],
  ])('become a call with a problem when refused %s', async (_, responder) => {
    expect(await attempt(responder)).toMatchObject({
      outcome: { entry: { calls: [{ name: 'read_file', ...notRun('missing properties') }] } },
      usage: { requests: 1, estimated: true },
    });
  });

  it.each([
    ['the generation is prose', refuse(400, 'Failed to call a function.', fields('def main(): pass'))],
    ['the generation is empty', refuse(400, 'Tool choice is required', fields(''))],
    [
      'the status is 500',
      refuse(500, 'error parsing tool call: raw=\'{"a": rate limit}\'', { type: 'api_error' }),
    ],
    [
      'only the finish reason tells',
      stream({ choices: [{ finish_reason: 'error', native_finish_reason: 'MALFORMED_FUNCTION_CALL' }] }),
    ],
  ])('become a correction when %s', async (_, responder) => {
    expect(await attempt(responder)).toMatchObject({ outcome: { kind: 'correct' }, usage: { requests: 1 } });
  });

  it('ask for plain text when no tools were offered', async () => {
    const result = await attempt(refuse(400, 'Tool choice is none', fields(READ)), { tools: [] });
    expect(outcomeOf('correct', result).note).toContain('plain text');
  });
});
