// Short names for the schemas that stored state is made of.
import * as z from 'zod';

export const text = z.string();
export const count = z.number();
export const texts = z.array(text);
/** Null stands for a project with no files. */
export const commit = text.nullable();
export const reasonOf = <Code extends string>(codes: readonly Code[]) =>
  z.object({ code: z.enum(codes), message: text });
