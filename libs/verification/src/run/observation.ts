// What the executor asks of the `watch-run` program in the sandbox, and what it hears back.
import * as z from 'zod';

export const REPORT_MARK = 'watch-run: ';

export const watchRequestSchema = z.object({
  /** They are started one after another, and all run while the servers among them are asked. */
  commands: z.array(z.string()),
  /** Whether the code looks like a server's, so that a quiet start is given longer. */
  mayServe: z.boolean(),
  /** Where else a server may have the project's page, if it has none at /. */
  pagePaths: z.array(z.string()),
  /** Whether other programs of the machine use the same ports. */
  sharesPorts: z.boolean(),
  limitMs: z.number(),
});
export type WatchRequest = z.infer<typeof watchRequestSchema>;

const behaviourSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('exited'), exitCode: z.number() }),
  z.object({ kind: z.literal('reading') }),
  z.object({ kind: z.literal('running') }),
  z.object({ kind: z.literal('building') }),
  /** It listens, and speaks no HTTP. */
  z.object({ kind: z.literal('accepts') }),
  /** It speaks HTTP, and gave no answer to a request for /. */
  z.object({ kind: z.literal('unanswered') }),
  z.object({
    kind: z.literal('answered'),
    status: z.number(),
    /** What check-page said, if the answer was HTML. */
    page: z.object({ exitCode: z.number(), report: z.string() }).nullable(),
  }),
]);
export type Behaviour = z.infer<typeof behaviourSchema>;

export const observationsSchema = z.array(z.object({ behaviour: behaviourSchema, output: z.string() }));
export type Observation = z.infer<typeof observationsSchema>[number];
