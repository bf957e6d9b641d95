/** A wrong setting or a missing part of the machine. Its message is one line that says how to fix it. */
export class SetupError extends Error {}

/** The bucket did not do as it was asked. `isTemporary` says that nobody has to change anything. */
export class StoreError extends SetupError {
  constructor(
    message: string,
    readonly isTemporary: boolean,
  ) {
    super(message);
  }
}

export function errorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** What lies under a wrapper such as fetch's "fetch failed". */
export function causeOf(error: unknown): unknown {
  return error instanceof Error && error.cause ? error.cause : error;
}

export function errorCode(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}
