/** Its message names the cause and the fix, and never holds the token. */
export class ForgeError extends Error {
  /** A network failure, a server's error or a rate limit: the same call may succeed later. */
  readonly isTemporary: boolean;
  readonly retryAfterMs: number | null;
  /** The HTTP status, if the forge refused a request. */
  readonly status: number | null;

  constructor(
    message: string,
    details: { isTemporary?: boolean; retryAfterMs?: number | null; status?: number } = {},
  ) {
    super(message);
    this.isTemporary = details.isTemporary ?? false;
    this.retryAfterMs = details.retryAfterMs ?? null;
    this.status = details.status ?? null;
  }
}

/** A webhook that was not sent with the shared secret. */
export class BadSignature extends Error {}

/** A webhook with the right signature whose body cannot be read. */
export class BadPayload extends Error {}

/** For `catch`: a lasting refusal with one of these statuses becomes null. */
export function nullIfRefused(...statuses: number[]): (error: unknown) => null {
  return (error) => {
    if (error instanceof ForgeError && !error.isTemporary && statuses.includes(error.status ?? 0))
      return null;
    throw error;
  };
}
