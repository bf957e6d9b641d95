import * as z from 'zod';
import { plural } from './amounts.ts';

export function boundedText(maximum: number) {
  return z
    .string()
    .max(maximum, `is longer than the limit of ${plural(maximum, 'character')}`)
    .regex(/\S/, 'must not be empty');
}
