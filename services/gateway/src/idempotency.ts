// A request that comes again with the same Idempotency-Key acts only once.
import { claimIdempotencyKey } from '@crewline/runtime';
import { typeidUnboxed } from 'typeid-js';
import * as z from 'zod';
import { HttpProblem } from './problem.ts';
import type { Exchange } from './route.ts';
import { parse } from './validation.ts';

export const postHeaders = z.object({ 'idempotency-key': z.string().max(255).optional() });

export const keyOf = ({ request }: Exchange) => parse(postHeaders, request.headers)['idempotency-key'];

/** A new id, or the one that this key and body were given before. */
export async function idFor(exchange: Exchange, kind: 'job' | 'conv', body: object) {
  const { gateway, caller } = exchange;
  const [fresh, key] = [typeidUnboxed(kind), keyOf(exchange)];
  if (!key) return { id: fresh, isRepeatable: false };
  const id = await claimIdempotencyKey(gateway.redis, caller.name, key, JSON.stringify(body), fresh);
  if (!id)
    throw new HttpProblem(422, 'idempotency_key_reused', 'That Idempotency-Key was used with another body.');
  return { id, isRepeatable: true };
}
