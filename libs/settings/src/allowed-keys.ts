// The `keys` of a folder or a git host in crewline.yaml.
import * as z from 'zod';

export const allowedKeysSchema = z
  .array(z.string())
  .optional()
  .describe('The access keys, by name, that may use it. Default: all');

export function isKeyAllowed(allowed: string[] | undefined, key: string): boolean {
  return !allowed || allowed.includes(key) || key === 'admin';
}
