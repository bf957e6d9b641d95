/** The SDK is loaded when a server is first needed, so an executor without one starts no later for it. */
export const loadSdk = () => import('@modelcontextprotocol/client');

export type Sdk = Awaited<ReturnType<typeof loadSdk>>;

export const MESSAGE_BYTES = 10 * 1024 * 1024;
export const TOO_LARGE = 'it sent a message over the limit of 10 MB';
