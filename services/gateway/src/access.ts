import { CHALLENGE_HEADER, keyProof, PROOF_HEADER } from '@crewline/settings';
import type { Request, RequestHandler } from 'express';
import { createHash, timingSafeEqual } from 'node:crypto';
import { HttpProblem } from './problem.ts';

export interface AccessKey {
  name: string;
  key: string;
}

export interface Caller {
  name: string;
  seesAll: boolean;
}

export const ADMIN: Caller = { name: 'admin', seesAll: true };
const digest = (text: string) => createHash('sha256').update(text).digest();

export function authenticator(keys: AccessKey[]): (request: Request) => Caller {
  const known = keys.map(({ name, key }) => ({ name, digest: digest(key) }));
  return (request) => {
    const offered = digest(/^Bearer +(\S+)$/i.exec(request.headers.authorization ?? '')?.[1] ?? '');
    const [match] = known.filter((key) => timingSafeEqual(key.digest, offered));
    if (match) return { name: match.name, seesAll: match.name === ADMIN.name };
    const detail = request.headers.authorization
      ? 'This gateway does not know that access key. Check CREWLINE_ACCESS_KEY, or ask its operator for one.'
      : 'Send an access key as "Authorization: Bearer KEY". `crewline key` prints the one that the stack made, ' +
        'in the folder where it was started. Elsewhere, the CLI reads a key from CREWLINE_ACCESS_KEY.';
    throw new HttpProblem(401, 'unauthorized', detail, { headers: { 'www-authenticate': 'Bearer' } });
  };
}

/** Answers a CLI that asks whether this is the gateway of its data folder. */
export function proveKey(key: string): RequestHandler {
  return (request, response, next) => {
    const challenge = request.get(CHALLENGE_HEADER);
    const { localAddress = '', localPort = 0 } = request.socket;
    if (challenge)
      response.set(PROOF_HEADER, keyProof(key, challenge, localAddress.replace(/^::ffff:/, ''), localPort));
    next();
  };
}
