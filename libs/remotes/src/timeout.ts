/**
 * Fires after this long, or with `signal`. It has a timer of its own, because on Node 20 an `AbortSignal.timeout`
 * inside `AbortSignal.any` can be garbage-collected before it fires.
 */
export function withTimeout(timeoutMs: number, signal: AbortSignal | undefined): AbortSignal {
  const timeout = new AbortController();
  setTimeout(() => timeout.abort(new Error(`no answer came in ${timeoutMs / 1000} s`)), timeoutMs).unref();
  return signal ? AbortSignal.any([timeout.signal, signal]) : timeout.signal;
}
