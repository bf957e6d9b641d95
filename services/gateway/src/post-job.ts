import {
  isFinal,
  jobStatuses,
  mergeSetups,
  splitVariables,
  type BudgetRequest,
  type ParsedJobRequest,
} from '@crewline/contracts';
import { createJob, followUp, type Brief, type BuildState } from '@crewline/pipeline';
import { claimIdempotencyKey } from '@crewline/runtime';
import { typeidUnboxed } from 'typeid-js';
import * as z from 'zod';
import { badField, HttpProblem, parse } from './problem.ts';
import { requireSpace } from './require-storage.ts';
import type { Exchange } from './route.ts';
import { webhookFor } from './webhooks.ts';

export const postHeaders = z.object({ 'idempotency-key': z.string().max(255).optional() });

export async function postJob(exchange: Exchange, request: ParsedJobRequest): Promise<BuildState> {
  const { gateway, caller } = exchange;
  const { jobs } = gateway;
  const { id, isRepeatable } = await idFor(exchange, request);
  const earlier = isRepeatable && (await jobs.lookUp(id, caller));
  if (earlier) return earlier;

  const [queueRank] = await Promise.all([admit(exchange), requireSpace(gateway.pairing)]);
  const parent = await parentOf(exchange, request);
  const brief = await briefFor(exchange, request, parent);
  const budget = budgetFor(exchange, request.budget, parent?.budget);
  const change = createJob({ id, owner: caller.name, brief, budget, queueRank }, Date.now());
  // Of two gateways that hold the same id, one creates the job and the other finds it.
  return (await jobs.create(change)) ? change.state : jobs.find(id, caller);
}

async function idFor({ gateway, caller, request }: Exchange, body: ParsedJobRequest) {
  const fresh = typeidUnboxed('job');
  const key = parse(postHeaders, request.headers)['idempotency-key'];
  if (!key) return { id: fresh, isRepeatable: false };

  const files = Object.entries(body.files ?? {}).sort(([a], [b]) => (a < b ? -1 : 1));
  const id = await claimIdempotencyKey(
    gateway.redis,
    caller.name,
    key,
    JSON.stringify({ ...body, pipeline: body.pipeline ?? 'default', files }),
    fresh,
  );
  if (!id)
    throw new HttpProblem(422, 'idempotency_key_reused', 'That Idempotency-Key was used with another body.');
  return { id, isRepeatable: true };
}

/** Refuses a key that has too many open jobs. Returns how many of its jobs are queued. */
async function admit({ gateway, caller }: Exchange): Promise<number> {
  const open = jobStatuses.filter((status) => !isFinal(status));
  const counts = await Promise.all(open.map((status) => gateway.jobs.store.count(caller.name, status)));
  const most = gateway.settings.CREWLINE_MAX_OPEN_JOBS;
  if (counts.reduce((sum, count) => sum + count) >= most) {
    const detail = `This key is at its limit of ${most} open jobs. Wait for one to end, or cancel one.`;
    throw new HttpProblem(429, 'too_many_jobs', detail, { headers: { 'retry-after': '30' } });
  }
  return counts[open.indexOf('queued')] ?? 0;
}

async function parentOf(
  { gateway, caller }: Exchange,
  request: ParsedJobRequest,
): Promise<BuildState | null> {
  const parent = request.parent === undefined ? null : await gateway.jobs.find(request.parent, caller);
  if (!parent || parent.ending) return parent;
  throw new HttpProblem(
    409,
    'parent_not_finished',
    'The parent job has not ended. Wait for it, or cancel it.',
  );
}

async function briefFor(
  exchange: Exchange,
  request: ParsedJobRequest,
  parent: BuildState | null,
): Promise<Brief> {
  const { gateway, caller } = exchange;
  const { idea, approval, check = null, protect, retire, files = {}, upload = null } = request;
  const name = request.pipeline ?? parent?.brief.pipeline.name ?? 'default';
  const pipeline = named('pipeline', gateway.definitions.pipelines, name);
  const webhook = webhookFor(gateway.settings, request.webhook);
  if (upload !== null && !gateway.files.uploads.hasArchive(caller.name, upload)) {
    throw badField('upload', 'names no upload; post one to /v1/uploads first');
  }
  const sources: Brief['sources'] = upload === null ? [] : [{ kind: 'archive', id: upload }];
  if (Object.keys(files).length > 0)
    sources.push({ kind: 'files', id: await gateway.files.uploads.saveFiles(caller.name, files) });
  const { variables, credentials: secret } = splitVariables(request.env, request.installEnv);
  const { setup: install, build, test, start, services, timeoutSeconds } = request;
  const setup = mergeSetups({ setup: install, build, test, start, services, timeoutSeconds, env: variables });
  const credentials =
    Object.keys(secret).length > 0 ? await gateway.files.uploads.saveFiles(caller.name, secret) : null;
  const attempts = request.attempts ?? parent?.brief.attempts ?? 1;
  const brief = {
    idea,
    approval,
    check,
    protect,
    retire,
    attempts,
    pipeline,
    sources,
    setup,
    credentials,
    webhook,
  };
  return parent ? followUp(brief, parent) : brief;
}

export function named<Value>(field: string, choices: Map<string, Value>, name: string): Value {
  const chosen = choices.get(name);
  if (!chosen) throw badField(field, `must be one of: ${[...choices.keys()].join(', ')}`);
  return chosen;
}

/** A limit that is not given is the parent's, or else the operator's. */
export function budgetFor(
  { gateway }: Exchange,
  { tokens, usd }: BudgetRequest = {},
  inherited: BuildState['budget'] = { tokens: gateway.settings.CREWLINE_BUDGET_TOKENS, usd: null },
): BuildState['budget'] {
  return { tokens: tokens ?? inherited.tokens, usd: usd ?? inherited.usd };
}
