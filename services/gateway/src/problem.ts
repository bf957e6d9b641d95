import { errorCode, StoreError, type Problem } from '@crewline/contracts';
import { Refusal } from '@crewline/pipeline';
import { isRedisOutage, type Logger } from '@crewline/runtime';
import { BadUpload } from '@crewline/workspace';
import type { ErrorRequestHandler } from 'express';
import { STATUS_CODES } from 'node:http';

/** An error that is answered as an RFC 9457 problem document. */
export class HttpProblem extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
    detail: string,
    readonly extras: { errors?: Problem['errors']; headers?: Record<string, string> } = {},
  ) {
    super(detail);
  }
}

export function badField(field: string, message: string): HttpProblem {
  return new HttpProblem(400, 'invalid_request', `${field} ${message}.`, { errors: [{ field, message }] });
}

/** Redis or the data folder has been lost or swapped, which only a person can fix. */
export function storageMissing(detail: string): HttpProblem {
  return new HttpProblem(503, 'storage_missing', detail);
}

function problemFrom(error: unknown): HttpProblem | null {
  if (error instanceof HttpProblem) return error;
  if (error instanceof Refusal) return new HttpProblem(409, error.code, error.message);
  if (error instanceof URIError)
    return new HttpProblem(400, 'invalid_request', 'The path is not validly encoded.');
  if (error instanceof BadUpload) {
    const detail = `The upload cannot be used. ${error.message}`;
    return error.isTooLarge
      ? new HttpProblem(413, 'too_large', detail)
      : new HttpProblem(400, 'invalid_upload', detail);
  }
  const headers = { 'retry-after': '2' };
  if (isRedisOutage(error)) {
    return new HttpProblem(503, 'unavailable', 'Redis is down or full. Try again shortly.', { headers });
  }
  if (error instanceof StoreError)
    return error.isTemporary
      ? new HttpProblem(503, 'unavailable', error.message, { headers })
      : storageMissing(error.message);
  if (errorCode(error) === 'ENOSPC')
    return new HttpProblem(503, 'unavailable', 'The disk is full.', { headers });
  return null;
}

export function answerProblems(logger: Logger): ErrorRequestHandler {
  return (error: unknown, request, response, _next) => {
    const known = problemFrom(error);
    if (!known && !response.destroyed) logger.error({ err: error, path: request.path }, 'A request failed');
    if (response.headersSent) return void response.destroy();
    const { status, code, message, extras } =
      known ?? new HttpProblem(500, 'internal_error', "The request failed; the gateway's log says why.");
    const title = STATUS_CODES[status] ?? 'Error';
    const problem: Problem = {
      type: 'about:blank',
      title,
      status,
      code,
      detail: message,
      errors: extras.errors,
    };
    response
      .status(status)
      .set(extras.headers ?? {})
      .type('application/problem+json')
      .json(problem);
  };
}
