import { describeSize, errorMessage, limits } from '@crewline/contracts';
import express, { type Request, type Response } from 'express';
import { isUtf8 } from 'node:buffer';
import { promisify } from 'node:util';
import * as z from 'zod';
import { HttpProblem } from './problem.ts';

const tooLarge = (mostBytes: number) =>
  new HttpProblem(413, 'too_large', `The body is over the limit of ${describeSize(mostBytes)}.`);

const notUtf8 = () =>
  new HttpProblem(400, 'malformed_json', 'The body is not in the UTF-8 encoding. Send JSON in UTF-8.');

/** The body's chunks. One that is, or says it is, over the limit is refused before more is read. */
export async function* boundedBody(request: Request, mostBytes: number): AsyncIterable<Buffer> {
  try {
    if (Number(request.headers['content-length']) > mostBytes) throw tooLarge(mostBytes);
    let bytes = 0;
    for await (const chunk of request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
      if ((bytes += chunk.length) > mostBytes) throw tooLarge(mostBytes);
      yield chunk;
    }
  } finally {
    // Many clients read the answer only once they have sent everything.
    request.resume();
  }
}

const parseJson = promisify(
  express.json({
    // `curl -d` calls its body a form.
    type: () => true,
    strict: false,
    limit: limits.bodyBytes,
    verify(_request, _response, body, encoding) {
      // The parser would put U+FFFD in place of what it cannot read.
      if (encoding === 'utf-8' && !isUtf8(body)) throw notUtf8();
      if (depthOf(body.toString('latin1')) <= limits.bodyDepth) return;
      const detail = `The body is nested deeper than the limit of ${limits.bodyDepth}.`;
      throw new HttpProblem(413, 'too_deep', detail);
    },
  }),
);

/** Reads JSON whatever its content type. No body at all reads as `{}`. */
export async function readJson(request: Request, response: Response): Promise<unknown> {
  // The parser would take in all of it before it refused.
  if (Number(request.headers['content-length']) > limits.bodyBytes) throw tooLarge(limits.bodyBytes);
  await parseJson(request, response).catch((error: unknown) => {
    if (error instanceof HttpProblem) throw error;
    const type = z.object({ type: z.string() }).safeParse(error).data?.type;
    if (type === 'entity.too.large') throw tooLarge(limits.bodyBytes);
    if (type === 'charset.unsupported') throw notUtf8();
    throw new HttpProblem(400, 'malformed_json', `The body is not valid JSON: ${errorMessage(error)}.`);
  });
  return request.body === undefined ? {} : request.body;
}

function depthOf(json: string): number {
  let [depth, deepest, isInString] = [0, 0, false];
  for (let index = 0; index < json.length && deepest <= limits.bodyDepth; index++) {
    const character = json[index];
    if (character === '"') isInString = !isInString;
    else if (isInString) index += Number(character === '\\');
    else if (character === '{' || character === '[') deepest = Math.max(deepest, ++depth);
    else if (character === '}' || character === ']') depth--;
  }
  return deepest;
}
