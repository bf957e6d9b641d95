// The one way by which state comes back from Redis or from an archive.
import { checkStoredFormat, impliedRoles, SetupError } from '@crewline/contracts';
import * as z from 'zod';
import { jobStateSchema, type JobState } from './state.ts';

/** Parses state of any released format, and gives it in today's. */
export function readStoredState(stored: unknown): JobState {
  const { id, format } = headSchema.parse(stored);
  checkStoredFormat(String(format), `The state of ${id}`);
  try {
    return jobStateSchema.parse(format === 1 ? fromFormat1(stored) : stored);
  } catch (error) {
    if (!(error instanceof z.ZodError)) throw error;
    const [issue] = error.issues;
    throw new SetupError(
      `The stored state of ${id} is damaged (${issue?.path.join('.')}: ${issue?.message}). Restore it from a backup.`,
    );
  }
}

const headSchema = z.object({ id: z.string().catch('a job'), format: z.number().default(1) });

const withAgent = z.looseObject({ agent: z.string() });

/** Only what format 2 has moved or renamed. */
const format1Schema = z.looseObject({
  brief: z.looseObject({
    pipeline: z.looseObject({ phases: z.array(withAgent) }),
    parent: z.looseObject({}).nullable(),
    uploadId: z.string().nullable(),
    inlineFilesId: z.string().nullable(),
  }),
  project: z.looseObject({}),
  verification: z.looseObject({}),
  chat: z.looseObject({}).nullable(),
  stage: z.looseObject({ kind: z.string() }),
  documents: z.array(z.string()),
  tasks: z.array(withAgent),
  steering: z.array(z.string()),
});

function fromFormat1(stored: unknown): object {
  const old = format1Schema.parse(stored);
  const { brief, chat, stage } = old;
  if (chat) return { ...old, ...chat, format: 2, kind: 'conversation', pendingAction: chat.errand };
  const withRole = (item: z.infer<typeof withAgent>) => ({
    ...item,
    role: impliedRoles.get(item.agent) ?? null,
  });
  const sources = [
    brief.parent && { kind: 'parent', ...brief.parent },
    brief.uploadId && { kind: 'archive', id: brief.uploadId },
    brief.inlineFilesId && { kind: 'files', id: brief.inlineFilesId },
  ].filter(Boolean);
  const after = { amending: 'findings', repairing: 'checks' }[stage.kind];
  return {
    ...old,
    format: 2,
    kind: 'build',
    brief: {
      ...brief,
      sources,
      setup: {},
      credentials: null,
      pipeline: { ...brief.pipeline, phases: brief.pipeline.phases.map(withRole) },
    },
    stage: after ? { kind: 'repairing', after } : stage,
    // Format 1 kept no commit for a phase.
    phaseResults: old.documents.map((document) => ({ document, commit: null })),
    tasks: old.tasks.map(withRole),
    project: { ...old.project, setup: null },
    // The final checks take one if they need it.
    baseline: null,
    verification: { ...old.verification, regressions: [], gaps: [] },
    leftOut: [],
    steeringHeard: old.steering.length,
    webhooks: old.notices,
    webhookError: old.noticeError,
  };
}
