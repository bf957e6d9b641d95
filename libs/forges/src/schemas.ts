import * as z from 'zod';

/** Forges give empty text as null, or leave it out. */
export const text = z
  .string()
  .nullish()
  .transform((value) => value ?? '');

export const commitId = z.string().regex(/^[\da-f]{40,64}$/);

/** In milliseconds. GitLab's webhooks write `2015-05-17 18:21:36 UTC`, which `Date` reads too. */
export const time = z.string().transform(Date.parse).pipe(z.number());
