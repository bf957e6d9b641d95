import { createHash, createHmac, timingSafeEqual } from 'node:crypto';

const digest = (text: string) => createHash('sha256').update(text).digest();

/** Compares digests, so that the time taken shows neither the secret's length nor its start. */
export function isSameSecret(header: string | string[] | undefined, expected: string): boolean {
  return typeof header === 'string' && timingSafeEqual(digest(header), digest(expected));
}

export const signatureOf = (body: Buffer, secret: string) =>
  createHmac('sha256', secret).update(body).digest('hex');
