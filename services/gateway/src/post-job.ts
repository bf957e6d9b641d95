import {
  isFinal,
  jobStatuses,
  mergeSetups,
  splitVariables,
  type BudgetRequest,
  type ParsedJobRequest,
} from '@crewline/contracts';
import {
  buildOf,
  createFollowUp,
  createJob,
  type Brief,
  type BuildState,
  type Change,
} from '@crewline/pipeline';
import { addPictures, takeAttachments } from './attachments.ts';
import { idFor } from './idempotency.ts';
import { badField, HttpProblem } from './problem.ts';
import { checkDelivery, requireReach } from './repositories.ts';
import { requireSpace } from './require-storage.ts';
import type { Exchange, Poster } from './route.ts';
import { requireChoice } from './validation.ts';
import { webhookFor } from './webhooks.ts';

type NewJob = Pick<BuildState, 'id' | 'owner' | 'queueRank'>;

export function postJob(exchange: Exchange, request: ParsedJobRequest): Promise<BuildState> {
  const files = Object.entries(request.files ?? {}).sort(([a], [b]) => (a < b ? -1 : 1));
  const body = { ...request, pipeline: request.pipeline ?? 'default', files };
  return postOnce(exchange, body, (job) => draftJob(exchange, request, job));
}

/** With an Idempotency-Key, a repeat of the same body returns the same job. */
export async function postOnce(exchange: Exchange, body: object, draft: (job: NewJob) => Promise<Change>) {
  const { id, isRepeatable } = await idFor(exchange, 'job', body);
  const earlier = isRepeatable && (await exchange.gateway.jobs.lookUp(id, exchange.caller));
  return earlier || startJob(exchange, id, draft);
}

/** Of two gateways that hold the same id, one creates the job and the other finds it. */
export async function startJob(
  poster: Poster,
  id: string,
  draft: (job: NewJob) => Promise<Change>,
): Promise<BuildState> {
  const { gateway, caller } = poster;
  const [queueRank] = await Promise.all([admit(poster), requireSpace(gateway.pairing)]);
  const change = await draft({ id, owner: caller.name, queueRank });
  await addPictures(poster, change);
  return (await gateway.jobs.create(change)) ? buildOf(change.state) : gateway.jobs.find(id, caller);
}

export async function draftJob(
  poster: Poster,
  request: ParsedJobRequest,
  job: NewJob,
  trigger: Brief['trigger'] = null,
) {
  const parent = await parentOf(poster, request);
  const brief = { ...(await briefFor(poster, request, parent)), trigger };
  const given = { ...job, brief, budget: budgetFor(poster, request.budget, parent?.budget) };
  return parent ? createFollowUp(given, parent, Date.now()) : createJob(given, Date.now());
}

/** Refuses a key that has too many open jobs. Returns how many of its jobs are queued. */
async function admit({ gateway, caller }: Poster): Promise<number> {
  const open = jobStatuses.filter((status) => !isFinal(status));
  const counts = await Promise.all(open.map((status) => gateway.jobs.store.count(caller.name, status)));
  const most = gateway.settings.CREWLINE_MAX_OPEN_JOBS;
  if (counts.reduce((sum, count) => sum + count) >= most) {
    const detail = `This key is at its limit of ${most} open jobs. Wait for one to end, or cancel one.`;
    throw new HttpProblem(429, 'too_many_jobs', detail, { headers: { 'retry-after': '30' } });
  }
  return counts[open.indexOf('queued')] ?? 0;
}

async function parentOf({ gateway, caller }: Poster, request: ParsedJobRequest): Promise<BuildState | null> {
  const parent = request.parent === undefined ? null : await gateway.jobs.find(request.parent, caller);
  if (!parent || parent.ending) return parent;
  throw new HttpProblem(
    409,
    'parent_not_finished',
    'The parent job has not ended. Wait for it, or cancel it.',
  );
}

async function briefFor(
  poster: Poster,
  request: ParsedJobRequest,
  parent: BuildState | null,
): Promise<Omit<Brief, 'trigger'>> {
  const { gateway, caller } = poster;
  const { idea, approval, check = null, protect, retire, files = {}, upload = null } = request;
  const name = request.pipeline ?? parent?.brief.pipeline.name ?? gateway.settings.CREWLINE_PIPELINE;
  const pipeline = requireChoice('pipeline', gateway.definitions.pipelines, name);
  const webhook = webhookFor(gateway.settings, request.webhook);
  if (upload !== null && !(await gateway.files.uploads.hasArchive(caller.name, upload))) {
    throw badField('upload', 'names no upload; post one to /v1/uploads first');
  }
  const repository = request.repository
    ? { url: request.repository.url, ref: request.repository.ref ?? null }
    : null;
  if (repository && parent)
    throw badField('repository', "cannot go with parent, since a follow-up keeps its parent's");
  if (repository && request.deliver && request.files)
    throw badField('files', 'cannot go with deliver, since they would not be pushed');
  const isFetched = repository && upload === null;
  if (isFetched) await requireReach(poster, repository.url, request.deliver?.grant);
  const deliver = await checkDelivery(
    poster,
    request.deliver ?? null,
    repository ?? parent?.brief.repository ?? null,
  );
  const sources: Brief['sources'] = upload === null ? [] : [{ kind: 'archive', id: upload }];
  if (isFetched) sources.push({ kind: 'repository', id: repository.url });
  if (Object.keys(files).length > 0)
    sources.push({ kind: 'files', id: await gateway.files.uploads.saveFiles(caller.name, files) });
  const { variables, credentials: secret } = splitVariables(request.env, request.installEnv);
  const { setup: install, build, test, start, services, timeoutSeconds } = request;
  const setup = mergeSetups({ setup: install, build, test, start, services, timeoutSeconds, env: variables });
  const credentials =
    Object.keys(secret).length > 0 ? await gateway.files.uploads.saveFiles(caller.name, secret) : null;
  const attempts = request.attempts ?? parent?.brief.attempts ?? 1;
  return {
    idea,
    ...(await takeAttachments(poster, request.attachments)),
    approval,
    check,
    protect,
    retire,
    attempts,
    pipeline,
    sources,
    repository,
    deliver,
    issue: request.issue ?? request.deliver?.issue,
    setup,
    credentials,
    webhook,
  };
}

/** A limit that is not given is the parent's, or else the operator's. */
export function budgetFor(
  { gateway }: Poster,
  { tokens, usd }: BudgetRequest = {},
  inherited: BuildState['budget'] = { tokens: gateway.settings.CREWLINE_BUDGET_TOKENS, usd: null },
): BuildState['budget'] {
  return { tokens: tokens ?? inherited.tokens, usd: usd ?? inherited.usd };
}
