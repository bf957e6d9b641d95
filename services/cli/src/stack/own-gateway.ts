import { CHALLENGE_HEADER, isLoopback, keyProof, PROOF_HEADER, readAccessKey } from '@crewline/settings';
import { randomUUID } from 'node:crypto';

const TIMEOUT_MS = 10_000;

/** The address and the generated key, if the URL is on loopback and its server proves that it has that key. */
export async function ownGatewayAt(given: string, dataFolder: string) {
  const { protocol, hostname, port } = new URL(given);
  const accessKey = protocol === 'http:' && isLoopback(hostname) && readAccessKey(dataFolder);
  if (!accessKey) return null;
  // Another account may hold the same port on the other address of localhost, so the proven one is kept.
  for (const host of hostname === 'localhost' ? ['127.0.0.1', '[::1]'] : [hostname]) {
    const url = given.replace(/localhost/i, host);
    const challenge = randomUUID();
    const response = await fetch(`${url}/healthz`, {
      method: 'HEAD',
      headers: { [CHALLENGE_HEADER]: challenge },
      redirect: 'error',
      signal: AbortSignal.timeout(TIMEOUT_MS),
    }).catch(() => null);
    const proof = keyProof(accessKey, challenge, host.replace(/[[\]]/g, ''), Number(port || 80));
    if (response?.headers.get(PROOF_HEADER) === proof) return { url, accessKey };
  }
  return null;
}
