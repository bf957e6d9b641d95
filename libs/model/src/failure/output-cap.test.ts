import { describe, expect, test } from 'vitest';
import { delta, DONE, fragment, refuse, stream, usage } from '../testing/replies.ts';
import { attempt, outcomeOf, testEndpoint } from '../testing/test-endpoint.ts';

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
