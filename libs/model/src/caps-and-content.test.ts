import { describe, expect, test } from 'vitest';
import { answer, delta, DONE, fragment, refuse, says, stream, usage } from './testing/replies.ts';
import { attempt, outcomeOf, testEndpoint } from './testing/test-endpoint.ts';

const cutAt = (tokens) =>
  stream(
    fragment({ index: 0, id: 'c' }, 'write_file', '{"path":"a","content":"x'),
    { ...delta({}, 'length'), usage: usage(9, tokens) },
    DONE,
  );

describe('an output cap', () => {
  test("that is the provider's default is raised, and then doubled up to a bound", async () => {
    await using server = await testEndpoint(cutAt(2048), cutAt(8192), cutAt(32_768));
    const { learned } = outcomeOf('adapt', await server.call());
    expect(outcomeOf('adapt', await server.call({ profile: learned })).learned).toEqual({
      defaultCap: 16_384,
    });
    expect(server.requests.map(({ body }) => body.max_tokens)).toEqual([undefined, 8192]);
    const last = await server.call({ profile: { defaultCap: 32_768 } });
    expect(outcomeOf('reply', last).entry.calls[0].problem).toMatch(/cut off/);
  });

  test.for([{ endpoint: { maxOutputTokens: 2048 } }, { profile: { defaultCap: 8192 } }])(
    "is left alone if it is the user's, or was not what ended the reply: %j",
    async (given) => expect((await attempt(cutAt(2048), given)).outcome.kind).toBe('reply'),
  );

  const poor = (tokens) =>
    refuse(
      402,
      `This request requires more credits, or fewer max_tokens. You requested up to 65536 tokens, but can only afford ${tokens}.`,
    );
  test('is lowered to what the credit pays for, and freed again once a reply reaches it', async () => {
    await using server = await testEndpoint(poor(30_104), cutAt(24_083));
    const { learned: profile } = outcomeOf('adapt', await server.call());
    expect(outcomeOf('adapt', await server.call({ profile })).learned).toStrictEqual({
      affordableCap: undefined,
    });
    expect(server.requests[1].body.max_tokens).toBe(24_083);
    expect((await attempt(poor(300))).outcome).toMatchObject({ reason: { code: 'model_quota' } });
  });
});

test('a reply past the size limit is corrected, and so not asked for again unchanged', async () => {
  expect((await attempt(says('word '.repeat(2_000_000)))).outcome).toMatchObject({
    kind: 'correct',
    note: expect.stringContaining('too long'),
  });
});

test.for([
  [
    { cost: 0.33, prompt_tokens_details: { cache_write_tokens: 5 } },
    {},
    { reportedUsd: 0.33, cacheWriteTokens: 5 },
  ],
  [{ cost: 0.25, is_byok: true, cost_details: { upstream_inference_cost: 0.5 } }, {}, { reportedUsd: 0.75 }],
  [{ cost: 0 }, {}, { reportedUsd: 0 }],
  [
    { cache_creation_input_tokens: 7 },
    { 'x-litellm-response-cost': '0.02' },
    { reportedUsd: 0.02, cacheWriteTokens: 7 },
  ],
])('the bill is read from %j', async ([fields, headers, bill]) => {
  const body = {
    choices: [{ message: { content: 'Hi' }, finish_reason: 'stop' }],
    usage: { ...usage(9, 1), ...fields },
  };
  expect((await attempt(answer(200, body, headers))).bill).toEqual(bill);
});

test("another program's schema is kept whole, and reduced only after a refusal", async () => {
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

test("an answer's schema is sent until it is refused", async () => {
  await using server = await testEndpoint(refuse(400, 'response_format json_schema is not supported'));
  const result = await server.call({ answerSchema: { type: 'object' }, tools: [] });
  expect(server.requests[0].body.response_format.json_schema.schema).toEqual({ type: 'object' });
  expect(outcomeOf('adapt', result).learned).toEqual({ omitAnswerSchema: true });
});

describe('a picture', () => {
  const picture = { id: 'p', name: 'shot.png', mediaType: 'image/png', width: 30, height: 25 };
  const pictures = new Map([['p', 'QUJD']]);
  const history = [
    { role: 'user', content: 'Go.' },
    {
      role: 'assistant',
      content: '',
      calls: ['a', 'b'].map((id) => ({ id, name: 'list_files', arguments: {} })),
    },
    { role: 'tool', callId: 'a', ok: true, content: 'one', pictures: [picture] },
    { role: 'tool', callId: 'b', ok: true, content: 'two' },
  ];

  test.for([
    ['chat', { type: 'image_url', image_url: { url: 'data:image/png;base64,QUJD' } }],
    ['responses', { type: 'input_image', image_url: 'data:image/png;base64,QUJD' }],
    ['messages', { type: 'image', source: { type: 'base64', media_type: 'image/png', data: 'QUJD' } }],
  ])('follows all results of its turn in %s', async ([api, part]) => {
    await using server = await testEndpoint(says('Hi'));
    await server.call({ endpoint: { api }, history, pictures });
    const { messages, input } = server.requests[0].body;
    expect((messages ?? input).at(-1).content.at(-1)).toMatchObject(part);
  });

  test('gives way to later ones where the endpoint limits their number', async () => {
    await using server = await testEndpoint(
      refuse(400, 'At most 1 image(s) may be provided in one request.'),
    );
    const two = [{ ...history[0], pictures: [{ ...picture, name: 'old.png' }] }, ...history.slice(1)];
    const { learned } = outcomeOf('adapt', await server.call({ history: two, pictures }));
    await server.call({ history: two, pictures, profile: learned });
    expect(JSON.stringify(server.requests[1].body).match(/QUJD|\w+.png is not shown/g)).toEqual([
      'old.png is not shown',
      'QUJD',
    ]);
  });

  test.for([
    [400, 'Invalid content type. image_url is only supported by certain models.'],
    [400, 'messages[3].content must be a string'],
    [400, 'unknown variant `image_url`, expected `text`'],
    [400, 'm is not a multimodal model'],
    [404, 'No endpoints found that support image input'],
    [500, 'image input is not supported - hint: if this is unexpected, you may need to provide the mmproj'],
  ])('is left out, with a note, after %i %s', async ([status, message]) => {
    await using server = await testEndpoint(refuse(status, message));
    const { learned } = outcomeOf('adapt', await server.call({ history, pictures }));
    await server.call({ history, pictures, profile: learned });
    expect(JSON.stringify(server.requests[1].body)).not.toContain('QUJD');
    expect(JSON.stringify(server.requests[1].body)).toContain('shot.png is not shown');
  });
});
