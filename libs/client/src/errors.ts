import type { Problem } from '@crewline/contracts';

/** The gateway refused a request. */
export class GatewayError extends Error {
  override readonly name = 'GatewayError';

  constructor(readonly problem: Problem) {
    super(problem.detail);
  }
}

/** Nothing answered, or what answered is not a gateway. */
export class GatewayUnreachable extends Error {
  override readonly name = 'GatewayUnreachable';
}

/** Whether the same request may work a little later. A lost store does not come back by itself. */
export function isTransient(error: unknown): boolean {
  return (
    error instanceof GatewayUnreachable ||
    (error instanceof GatewayError &&
      [429, 503].includes(error.problem.status) &&
      error.problem.code !== 'storage_missing')
  );
}
