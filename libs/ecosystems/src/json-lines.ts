import type { z } from 'zod';

/** Leaves out the lines that do not fit, such as the half line that a killed process leaves. */
export function readJsonLines<Entry>(text: string, schema: z.ZodType<Entry>): Entry[] {
  return text.split('\n').flatMap((line) => {
    try {
      return [schema.parse(JSON.parse(line))];
    } catch {
      return [];
    }
  });
}
