// The one way by which state comes back from Redis or from an archive.
import { checkStoredFormat, impliedRoles, SetupError, type RequirementFinding } from '@crewline/contracts';
import * as z from 'zod';
import { unchangedIds } from '../gate/requirements.ts';
import { initialEvidence } from './blank-state.ts';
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

const format1Task = {
  check: z.string().nullable(),
  requirements: z.array(z.string()),
  proven: z.boolean().nullable(),
};

/** Only what format 2 has moved or renamed. */
const format1Schema = z.looseObject({
  brief: z.looseObject({
    pipeline: z.looseObject({ phases: z.array(withAgent) }),
    parent: z
      .looseObject({
        prd: z.string(),
        checks: z.array(z.looseObject({ command: z.string(), proves: z.array(z.string()) })),
      })
      .nullable(),
    uploadId: z.string().nullable(),
    inlineFilesId: z.string().nullable(),
  }),
  project: z.looseObject({}),
  verification: z.looseObject({
    results: z.array(z.object({ command: z.string(), status: z.string() }).loose()),
  }),
  chat: z.looseObject({}).nullable(),
  stage: z.looseObject({ kind: z.string() }),
  documents: z.array(z.string()),
  tasks: z.array(withAgent.extend(format1Task)),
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
    brief.parent && {
      kind: 'parent',
      ...brief.parent,
      inheritance: { origin: null, failing: [], weakened: [], wasVerified: true },
    },
    brief.uploadId && { kind: 'archive', id: brief.uploadId },
    brief.inlineFilesId && { kind: 'files', id: brief.inlineFilesId },
  ].filter(Boolean);
  const after = { amending: 'findings', repairing: 'checks' }[stage.kind];
  const blank = initialEvidence();
  return {
    ...old,
    ...blank,
    format: 2,
    kind: 'build',
    brief: {
      ...brief,
      sources,
      retire: [],
      setup: {},
      credentials: null,
      pipeline: {
        ...brief.pipeline,
        phases: brief.pipeline.phases.map((phase) => ({ ...withRole(phase), tester: false })),
      },
    },
    stage: after ? { kind: 'repairing', after } : stage,
    // Format 1 kept no commit for a phase.
    phaseResults: old.documents.map((document) => ({ document, commit: null })),
    tasks: old.tasks.map((task) => ({
      ...withRole(task),
      isRepair: false,
      failedSnapshot: null,
      isFlaky: false,
      changedCode: true,
    })),
    project: { ...old.project, setup: null },
    // The final checks take one if they need it.
    baseline: null,
    verification: { ...blank.verification, ...old.verification, requirements: format1Requirements(old) },
    leftOut: [],
    steeringHeard: old.steering.length,
    webhooks: old.notices,
    webhookError: old.noticeError,
  };
}

/** Format 1 took a requirement as checked if a check that listed it passed, and failed without its task's code. */
function format1Requirements({ tasks, brief, verification, documents }: z.infer<typeof format1Schema>) {
  const prd = documents.findLast((_, index) => brief.pipeline.phases[index]?.agent === 'prd') ?? '';
  const inherited = unchangedIds(prd, brief.parent?.prd ?? '');
  const checks = [
    ...tasks.filter(({ number }) => !tasks.some(({ replaces }) => replaces === number)),
    ...(brief.parent?.checks ?? []).map(({ command, proves }) => ({
      check: command,
      requirements: proves.filter((id) => inherited.includes(id)),
      proven: true,
    })),
  ];
  const findings: Record<string, RequirementFinding> = {};
  for (const { check, requirements, proven } of checks) {
    const status = verification.results.find(({ command }) => command === check)?.status;
    for (const id of requirements.filter((other) => findings[other]?.status !== 'failed')) {
      if (status === 'failed') findings[id] = { status, evidence: [], missing: null };
      else if (status === 'passed' && proven)
        findings[id] = { status: 'checked', evidence: [], missing: null };
    }
  }
  return findings;
}
