import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import {
  answer,
  calls,
  delta,
  DONE,
  finish,
  fragment,
  frames,
  says,
  stream,
  usage,
} from '../testing/replies.ts';
import { attempt, outcomeOf, testEndpoint } from '../testing/test-endpoint.ts';

const A = '{"path":"a"}';
const B = '{"path":"b"}';
const entryOf = async (responder, overrides?) =>
  outcomeOf('reply', await attempt(responder, overrides)).entry;
const pathsOf = (entry) => entry.calls.map((call) => `${call.name} ${call.arguments.path}`);

describe('assembling calls', () => {
  it.each([
    [
      'have no index',
      [
        fragment({ id: 'a' }, 'read_file', '{"path":'),
        fragment({}, undefined, '"a"}'),
        fragment({ id: 'b' }, 'read_file', B),
      ],
    ],
    [
      'have no index and are interleaved',
      [
        fragment({ id: 'a' }, 'read_file', '{"path":'),
        fragment({ id: 'b' }, 'read_file', B),
        fragment({ id: 'a' }, '', '"a"}'),
      ],
    ],
    [
      'have neither an index nor an id',
      [fragment({ id: '' }, 'read_file', A), fragment({ id: '' }, 'read_file', B)],
    ],
    [
      'all use index 0',
      [
        fragment({ index: 0, id: 'a' }, 'read_file', A),
        fragment({ index: 0, id: 'b' }, 'read_file', ''),
        fragment({ index: 0 }, '', B),
      ],
    ],
    [
      'count from 1',
      [fragment({ index: 1, id: 'a' }, 'read_file', A), fragment({ index: 7, id: 'b' }, 'read_file', B)],
    ],
    [
      'share one id',
      [fragment({ index: 0, id: 'a' }, 'read_file', A), fragment({ index: 1, id: 'a' }, 'read_file', B)],
    ],
  ])('keeps apart calls whose fragments %s', async (_, events) => {
    expect(pathsOf(await entryOf(stream(...events, finish('tool_calls'))))).toEqual([
      'read_file a',
      'read_file b',
    ]);
  });

  it.each([
    ['blanks the id', { index: 0, id: '' }, undefined],
    ['repeats the id and name', { index: 0, id: 'a' }, 'read_file'],
    ['changes the id', { index: 0, id: 'z9' }, ''],
    ['changes the id and repeats the name', { index: 0, id: 'z9' }, 'read_file'],
    ['changes the index', { index: 1 }, undefined],
  ])('joins a continuation that %s', async (_, fields, name) => {
    const events = [fragment({ index: 0, id: 'a' }, 'read_file', '{"path"'), fragment(fields, name, ':"a"}')];
    expect(pathsOf(await entryOf(stream(...events, DONE)))).toEqual(['read_file a']);
  });

  it.each([
    ['a split name', [fragment({ index: 0, id: 'a' }, 'read_'), fragment({ index: 0 }, 'file', A)]],
    [
      'a call that is sent twice',
      [fragment({ index: 0, id: 'a' }, 'read_file', A), fragment({ index: 0, id: 'a' }, 'read_file', A)],
    ],
    [
      'a call that opens with {}',
      [fragment({ index: 0, id: 'a' }, 'read_file', '{}'), fragment({ index: 0 }, '', A)],
    ],
    ['the older function_call field', [delta({ function_call: { name: 'read_file', arguments: A } })]],
  ])('reads %s as one call', async (_, events) => {
    expect(pathsOf(await entryOf(stream(...events, DONE)))).toEqual(['read_file a']);
  });

  it('reads the same calls however their arguments and bytes are split', async () => {
    const contents = fc.array(fc.string({ unit: 'grapheme', maxLength: 20 }), { minLength: 1, maxLength: 3 });
    await fc.assert(
      fc.asyncProperty(contents, fc.integer({ min: 1, max: 9 }), async (texts, size) => {
        const events = texts.flatMap((content, index) => [
          fragment({ index, id: `c${index}` }, 'write_file'),
          ...JSON.stringify({ content })
            .match(new RegExp(`[^]{1,${size}}`, 'g'))
            .map((piece) => fragment({ index }, '', piece)),
        ]);
        const bytes = Buffer.from(frames(...events, DONE));
        const entry = await entryOf((response) => {
          for (let at = 0; at < bytes.length; at += size * 7)
            response.write(bytes.subarray(at, at + size * 7));
          response.end();
        });
        expect(entry.calls.map((call) => call.arguments.content)).toEqual(texts);
      }),
      { seed: 1, numRuns: 25 },
    );
  });
});

describe('reading a reply', () => {
  it('goes by the content when the finish reason disagrees with it', async () => {
    expect(pathsOf(await entryOf(calls('read_file', A, 'stop')))).toEqual(['read_file a']);
    expect(await entryOf(says('Hi', 'tool_calls'))).toMatchObject({ content: 'Hi', calls: [] });
    expect(
      (await entryOf(stream(delta({ content: 'a' }, 'stop'), delta({ content: 'b' }, 'stop')))).content,
    ).toBe('ab');
  });

  it('passes over chunks with no choice, delta or role', async () => {
    const blanks = [
      { id: '', choices: [] },
      {},
      { choices: [{ index: 0 }] },
      { choices: null },
      'data:\n\n',
      'data: null\n\n',
    ];
    const events = [...blanks, delta({ role: '', content: 'Hi' }), finish('stop'), finish(''), ...blanks];
    expect((await entryOf(stream(...events))).content).toBe('Hi');
  });

  it('takes only the text parts of a content array', async () => {
    const thinking = { type: 'thinking', thinking: [{ type: 'text', text: 'hm' }] };
    const parts = [thinking, { type: 'reference' }, { type: 'text', text: '144' }];
    expect((await entryOf(stream(delta({ content: parts }), DONE))).content).toBe('144');
  });

  it('keeps a leading think block out of the answer and the live text', async () => {
    const shown = [];
    const events = ['<thi', 'nk>plan</th', 'ink>\n', 'Do', 'ne'].map((content) => delta({ content }));
    const entry = await entryOf(stream(...events, DONE), { onText: (text) => shown.push(text) });
    expect([entry.content, shown]).toEqual(['Done', ['Do', 'ne']]);
    expect((await entryOf(says('plan</think>Done'))).content).toBe('Done');
  });

  it.each(['Strip `</think>` first.', 'Use <think>a</think> tags.', '```\n</think>\n```'])(
    'leaves the tags in %j',
    async (text) => {
      expect((await entryOf(says(text))).content).toBe(text);
    },
  );

  it.each([
    ['only reasons', stream(delta({ reasoning_content: 'next I will' }), finish('stop'))],
    [
      'calls a tool only in its reasoning',
      says(`<think><tool_call>{"name":"read_file","arguments":${A}}</tool_call></think>`),
    ],
    ['says nothing', stream(finish('stop'), DONE)],
    ['is cut off in plain text', says('The first half', 'length')],
    [
      'makes calls without end',
      stream(...Array.from({ length: 129 }, (_, index) => fragment({ index }, 'list_files', '{}')), DONE),
    ],
  ])('corrects a model that %s, and counts the request', async (_, responder) => {
    expect(await attempt(responder)).toMatchObject({ outcome: { kind: 'correct' }, usage: { requests: 1 } });
  });

  it('corrects a reply past the size limit, so that it is not asked for again unchanged', async () => {
    expect((await attempt(says('word '.repeat(2_000_000)))).outcome).toMatchObject({
      kind: 'correct',
      note: expect.stringContaining('too long'),
    });
  });

  it('uses a whole completion that came in place of a stream', async () => {
    expect((await entryOf(answer(200, { choices: [{ message: { content: 'Hi' } }] }))).content).toBe('Hi');
  });

  it('reads a stream under the wrong content type, with no blank lines', async () => {
    const body = frames(delta({ content: 'a' }), delta({ content: 'b' }), DONE)
      .replaceAll('\n\n', '\n')
      .trim();
    expect((await entryOf(answer(200, body))).content).toBe('ab');
  });

  it('never throws, whatever JSON stands in a chunk', async () => {
    let body;
    await using endpoint = await testEndpoint((response) => response.end(body));
    const junk = fc.jsonValue({ maxDepth: 2 });
    await fc.assert(
      fc.asyncProperty(junk, junk, async (a, b) => {
        const message = {
          content: a,
          reasoning_details: [b],
          tool_calls: [a, { id: b, function: { name: a, arguments: b } }],
        };
        body = frames({ choices: [{ delta: message, finish_reason: b }], usage: a }, { choices: a }, DONE);
        const { usage: counted } = await endpoint.call();
        expect(Number.isInteger(counted.totalTokens)).toBe(true);
      }),
      { seed: 1, numRuns: 60 },
    );
  });
});

describe('usage', () => {
  it.each([
    ['in a last chunk', [{ choices: [], usage: usage(30, 5) }]],
    ['under x_groq', [{ x_groq: { usage: usage(30, 5) } }]],
    ['in the choice', [{ choices: [{ usage: usage(30, 5) }] }]],
    ['on every chunk', [{ usage: usage(30, 1) }, { usage: usage(30, 5) }, { usage: usage(0, 0) }]],
  ])('is read %s', async (_, events) => {
    const result = await attempt(stream(delta({ content: 'Hi' }), ...events, DONE));
    expect(result.usage).toMatchObject({
      requests: 1,
      inputTokens: 30,
      outputTokens: 5,
      totalTokens: 35,
      estimated: false,
    });
  });

  it('keeps a larger total and the cached part', async () => {
    const reported = { ...usage(35, 12), total_tokens: 109, prompt_tokens_details: { cached_tokens: 20 } };
    const result = await attempt(stream(delta({ content: 'Hi' }), { usage: reported }, DONE));
    expect(result.usage).toMatchObject({ totalTokens: 109, cachedTokens: 20, costUsd: null });
  });

  it.for([
    [
      { cost: 0.33, prompt_tokens_details: { cache_write_tokens: 5 } },
      {},
      { reportedUsd: 0.33, cacheWriteTokens: 5 },
    ],
    [
      { cost: 0.25, is_byok: true, cost_details: { upstream_inference_cost: 0.5 } },
      {},
      { reportedUsd: 0.75 },
    ],
    [{ cost: 0 }, {}, { reportedUsd: 0 }],
    [
      { cache_creation_input_tokens: 7 },
      { 'x-litellm-response-cost': '0.02' },
      { reportedUsd: 0.02, cacheWriteTokens: 7 },
    ],
  ])('comes with the bill, read from %j', async ([fields, headers, bill]) => {
    const body = {
      choices: [{ message: { content: 'Hi' }, finish_reason: 'stop' }],
      usage: { ...usage(9, 1), ...fields },
    };
    expect((await attempt(answer(200, body, headers))).bill).toEqual(bill);
  });

  it('is estimated, and says so, when none is reported', async () => {
    const result = await attempt(says('x'.repeat(400)), { system: 'y'.repeat(4000), tools: [] });
    expect(result.usage).toMatchObject({ inputTokens: 1009, outputTokens: 100, estimated: true });
  });

  it('warns when the endpoint read far less than was sent, but not for a token count that is only filler', async () => {
    const warningFor = async (input) => {
      const responder = stream(delta({ content: 'Hi' }), { usage: usage(input, 1) }, DONE);
      return (await attempt(responder, { system: 'word '.repeat(8000) })).warning;
    };
    expect(await warningFor(4096)).toContain('OLLAMA_CONTEXT_LENGTH');
    expect([await warningFor(8100), await warningFor(100)]).toEqual([undefined, undefined]);
  });
});
