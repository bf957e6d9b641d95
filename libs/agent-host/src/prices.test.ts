import { noUsage } from '@crewline/contracts';
import { expect, test } from 'vitest';
import { costOf } from './prices.ts';

const usage = {
  ...noUsage,
  inputTokens: 10_000,
  cachedTokens: 6_000,
  outputTokens: 1_000,
  totalTokens: 11_000,
};
const cost = (baseUrl, model, bill = {}, own?) => costOf(usage, bill, { baseUrl, model }, own);

test("the operator's price wins over a reported cost, and that over the table", async () => {
  const bill = { reportedUsd: 0.5, cacheWriteTokens: 3_000 };
  const own = { input: 1, output: 10, cachedInput: 0.1, cacheWrite: 2 };
  expect(await cost('https://api.openai.com/v1', 'gpt-4o', bill, own)).toBeCloseTo(
    (1_000 + 600 + 6_000 + 10_000) / 1e6,
    9,
  );
  expect(await cost('https://api.openai.com/v1', 'gpt-4o', bill)).toBe(0.5);
  expect(await cost('http://localhost:1/v1', 'gpt-4o')).toBeNull();
});

test('writing to the cache has its own price', async () => {
  const priced = await cost('https://api.anthropic.com/v1', 'claude-sonnet-4-5', { cacheWriteTokens: 3_000 });
  expect(priced).toBeCloseTo((1_000 * 3 + 6_000 * 0.3 + 3_000 * 3.75 + 1_000 * 15) / 1e6, 9);
});

test.for([
  ['https://generativelanguage.googleapis.com/v1beta/openai', 'models/gemini-2.5-pro', 'gemini-2.5-pro'],
  ['https://openrouter.ai/api/v1', 'openai/gpt-4o:nitro', 'openai/gpt-4o'],
])('at %s, %s costs what %s does', async ([url, name, bare]) => {
  expect(await cost(url, bare)).toBeGreaterThan(0);
  expect(await cost(url, name)).toBe(await cost(url, bare));
});
