import type { Sdk } from './sdk.ts';

/**
 * A connection's first request: `initialize` up to revision 2025-11-25, `server/discover` from 2026-07-28.
 * `initialize` is tried first, because some older servers exit or hang on any other opening.
 */
export type Opening = 'initialize' | 'discover';

/** Whether a failed `initialize` may mean that the server speaks only a revision that has none. */
export function suggestsDiscover(sdk: Sdk, error: unknown): boolean {
  if (error instanceof sdk.SdkHttpError) return error.status === 400 || error.status === 404;
  const { UnsupportedProtocolVersion, MethodNotFound, InvalidParams, InvalidRequest } = sdk.ProtocolErrorCode;
  const refusals: number[] = [UnsupportedProtocolVersion, MethodNotFound, InvalidParams, InvalidRequest];
  return error instanceof sdk.ProtocolError && refusals.includes(error.code);
}
