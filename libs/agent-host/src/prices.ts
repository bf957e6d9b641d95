import type { ModelEndpoint, ModelPrice, Usage } from '@crewline/contracts';
import type { Bill } from '@crewline/model';

/** Anthropic's surcharge, for a price of the operator's that names none. */
const CACHE_WRITE_FACTOR = 1.25;

/**
 * The operator's price for the model, else what the endpoint reports, else the published price of the provider
 * at that address. The same model name at another address may cost anything, so its price is unknown.
 */
export async function costOf(
  usage: Usage,
  bill: Bill,
  endpoint: Pick<ModelEndpoint, 'baseUrl' | 'model'>,
  own: ModelPrice | undefined,
): Promise<number | null> {
  const { inputTokens } = usage;
  const read = Math.min(usage.cachedTokens, inputTokens);
  const written = Math.min(bill.cacheWriteTokens ?? 0, inputTokens - read);
  // Some providers count reasoning only in the total, and bill it as output.
  const outputTokens = Math.max(usage.outputTokens, usage.totalTokens - inputTokens);
  if (own) {
    const { input, output, cachedInput = input, cacheWrite = input * CACHE_WRITE_FACTOR } = own;
    const fresh = inputTokens - read - written;
    return (fresh * input + read * cachedInput + written * cacheWrite + outputTokens * output) / 1e6;
  }
  if (bill.reportedUsd !== undefined) return bill.reportedUsd;

  const tokens = {
    input_tokens: inputTokens,
    cache_read_tokens: read,
    cache_write_tokens: written,
    output_tokens: outputTokens,
  };
  // The table takes 20 MB to load, which an agent that has had no call is spared.
  const { calcPrice } = await import('@pydantic/genai-prices');
  // Google puts `models/` before a name, and OpenRouter a way of routing after it.
  const bare = endpoint.model.replace(/^models\//, '').replace(/:(nitro|floor|online|exacto)$/, '');
  try {
    const priceOf = (name: string) =>
      calcPrice(tokens, name, { providerApiUrl: endpoint.baseUrl })?.total_price;
    return priceOf(bare) ?? priceOf(endpoint.model) ?? null;
  } catch {
    // A reply that has been paid for must not be lost over its price.
    return null;
  }
}
