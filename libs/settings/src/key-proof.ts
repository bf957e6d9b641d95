// Any account can listen on a loopback port, so a gateway shows that it has the generated key before the CLI sends it.
import { createHmac } from 'node:crypto';

export const CHALLENGE_HEADER = 'crewline-challenge';
export const PROOF_HEADER = 'crewline-proof';

/** It covers the address that the gateway was reached at, so a listener elsewhere cannot pass it on. */
export function keyProof(key: string, challenge: string, address: string, port: number): string {
  return createHmac('sha256', key).update(`${address} ${port} ${challenge}`).digest('hex');
}
