import type { Transport } from '@modelcontextprotocol/client';
import type { WebAddress } from './address.ts';
import { MESSAGE_BYTES, TOO_LARGE, type Sdk } from './sdk.ts';

export function webTransport(sdk: Sdk, address: WebAddress, onLost: (why: string) => void): Transport {
  const requestInit = { headers: address.headers };
  if (address.kind === 'sse') return new sdk.SSEClientTransport(address.url, { requestInit });

  async function boundedFetch(url: string | URL, init?: RequestInit): Promise<Response> {
    const response = await fetch(url, init);
    if (init?.method !== 'POST' || response.status !== 200 || !response.body) return response;
    let bytes = 0;
    const counter = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, controller) {
        bytes += chunk.length;
        if (bytes > MESSAGE_BYTES) onLost(TOO_LARGE);
        else controller.enqueue(chunk);
      },
    });
    return new Response(response.body.pipeThrough(counter), response);
  }
  return new sdk.StreamableHTTPClientTransport(address.url, { requestInit, fetch: boundedFetch });
}
