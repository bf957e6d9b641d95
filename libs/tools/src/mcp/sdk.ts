/** The SDK is loaded when a server is first needed, so an executor without one starts no later for it. */
export async function loadSdk() {
  const [{ Client }, http, { SSEClientTransport }, stdio, types] = await Promise.all([
    import('@modelcontextprotocol/sdk/client/index.js'),
    import('@modelcontextprotocol/sdk/client/streamableHttp.js'),
    import('@modelcontextprotocol/sdk/client/sse.js'),
    import('@modelcontextprotocol/sdk/shared/stdio.js'),
    import('@modelcontextprotocol/sdk/types.js'),
  ]);
  return { Client, SSEClientTransport, ...http, ...stdio, ...types };
}

export type Sdk = Awaited<ReturnType<typeof loadSdk>>;

export const MESSAGE_BYTES = 10 * 1024 * 1024;
export const TOO_LARGE = 'it sent a message over the limit of 10 MB';
