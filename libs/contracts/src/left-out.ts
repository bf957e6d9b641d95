import * as z from 'zod';
import { describeCount } from './amounts.ts';

/** A file, or a folder with a slash at its end, that is not in the code, and why. */
export const leftOutSchema = z.object({ path: z.string(), reason: z.string() });

export type LeftOut = z.infer<typeof leftOutSchema>;

/** One line for each reason. */
export function describeLeftOut(files: LeftOut[], mostPaths = 20): string[] {
  return [...new Set(files.map(({ reason }) => reason))].map((reason) => {
    const paths = files.filter((file) => file.reason === reason).map(({ path }) => path);
    const rest = paths.length > mostPaths ? ` and ${describeCount(paths.length - mostPaths)} more` : '';
    return `${paths.slice(0, mostPaths).join(', ')}${rest} (${reason})`;
  });
}
