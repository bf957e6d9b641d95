// A job's request from what a user gave. All that can be checked is, before a stack is started.
import type { CrewlineClient } from '@crewline/client';
import {
  describeLeftOut,
  isGitUrl,
  isJobId,
  jobRequestSchema,
  SetupError,
  type DeliverRequest,
  type Job,
  type JobRequest,
} from '@crewline/contracts';
import { Mirror, RemoteError, repositoryKey, withoutLogin } from '@crewline/remotes';
import { readTextFile, type Settings } from '@crewline/settings';
import { attachmentFrom } from './attachments.ts';
import { budgetFrom, type BudgetFlags } from './commands/flags.ts';
import { setupFrom, type SetupFlags } from './commands/setup-flags.ts';
import { packProject } from './pack-project.ts';
import { checkDelivery, deliveryFrom, postWithGrant, type DeliveryFlags } from './remote/delivery-flags.ts';
import { originIfAny, originOf, parseOrigin, reachFrom, readIssue, type Origin } from './remote/origin.ts';
import { packRemote } from './remote/pack-remote.ts';
import { CREWLINE } from './terminal/command-name.ts';
import { askLine } from './terminal/lines.ts';
import { note } from './terminal/output.ts';

export interface JobFlags extends BudgetFlags, SetupFlags, DeliveryFlags {
  file?: string;
  issue?: string;
  attach?: string[];
  yes?: boolean;
  check?: string;
  from?: string;
  protect?: string[];
  retire?: string[];
  attempts?: number;
  pipeline?: string;
  webhook?: string;
  json?: boolean;
}

export interface Draft {
  post: (client: CrewlineClient) => Promise<Job>;
  /** The user's folder that the job begins from, and what stays behind in it. */
  folder: string | undefined;
  warnings: string[];
}

interface Code {
  archive?: Blob;
  warnings: string[];
}

export async function draftJob(settings: Settings, words: string[], flags: JobFlags): Promise<Draft> {
  const { check, protect, retire, attempts, pipeline, webhook } = flags;
  const issue = flags.issue === undefined ? undefined : await readIssue(settings, flags.issue);
  const from = flags.from ?? issue?.repositoryUrl;
  const parent = from !== undefined && isJobId(from) ? from : undefined;
  const folder = from === undefined || parent || isGitUrl(from) ? undefined : from;
  const deliver = deliveryFrom(flags);
  if (deliver && from === undefined)
    throw new SetupError('To deliver, the job needs a repository: give --from or --issue.');
  const originOfFolder = deliver ? originOf : originIfAny;
  const origin =
    from && isGitUrl(from) ? parseOrigin(from) : folder ? await originOfFolder(folder) : undefined;
  if (deliver && issue && origin && repositoryKey(origin.url) === repositoryKey(issue.repositoryUrl))
    deliver.issue = issue.number;

  const request: JobRequest = {
    idea: await readIdea(words, flags, issue?.idea),
    attachments: flags.attach && (await Promise.all(flags.attach.map(attachmentFrom))),
    approval: flags.yes ? 'auto' : 'required',
    check,
    protect,
    retire,
    attempts,
    pipeline,
    webhook,
    parent,
    repository: origin && { url: withoutLogin(origin.url), ref: origin.ref },
    deliver,
    ...setupFrom(flags),
    budget: budgetFrom(flags),
  };
  const [mistake] = jobRequestSchema.safeParse(request).error?.issues ?? [];
  if (mistake) throw new SetupError(`The ${mistake.path.join('.')} ${mistake.message}.`);
  const needsCode = folder === undefined;
  const remote =
    origin && (deliver || needsCode) ? await readOrigin(settings, origin, deliver, needsCode) : null;
  const { archive, warnings } = needsCode ? (remote ?? { warnings: [] }) : await readFolder(folder);

  async function post(client: CrewlineClient): Promise<Job> {
    const { url } = (deliver && parent ? (await client.job(parent)).repository : origin) ?? {};
    const upload = archive && (await client.upload(archive));
    const job = await postWithGrant(settings, deliver, url, (granted) =>
      client.submit({ ...request, upload, deliver: granted }),
    );
    if (job.webhook?.secret) note(`The webhook's secret, shown only now: ${job.webhook.secret}`);
    return job;
  }
  return { post, folder, warnings };
}

/** Words or a file beside an issue add to it. */
async function readIdea(
  words: string[],
  { file, yes }: JobFlags,
  issue: string | undefined,
): Promise<string> {
  if (file !== undefined && words.length > 0)
    throw new SetupError('Give the idea as words or with --file, not both.');
  const text = file === undefined ? words.join(' ') : readTextFile(file === '-' ? 0 : file)?.trim();
  if (text === undefined) throw new SetupError(`There is no file ${file}.`);
  if (issue !== undefined) return `${issue}\n\n${text}`.trim();
  const idea =
    file !== undefined || words.length > 0 ? text : yes ? null : await askLine('What should be built? ');
  if (idea === null)
    throw new SetupError(`Give an idea: ${CREWLINE} run "Build a calculator", or --file idea.md.`);
  return idea;
}

async function readFolder(folder: string): Promise<Code> {
  const { archive, leftOut, note: remark } = await packProject(folder);
  const warnings = describeLeftOut(leftOut).map((line) => `Not sent: ${line}.`);
  if (warnings.length > 0)
    warnings.push(
      'If the tests need one of these, `git add` it. Its secret values are still kept from the model.',
    );
  return { archive, warnings: remark ? [...warnings, remark] : warnings };
}

/** With the user's own git. Where that has no access, a gateway elsewhere may have. */
async function readOrigin(
  settings: Settings,
  { url, ref }: Origin,
  deliver: DeliverRequest | undefined,
  needsCode: boolean,
): Promise<Code> {
  const { reach, remote } = reachFrom(settings, url);
  const mirror = await Mirror.open(remote);
  const refs = await mirror.listRefs().catch((error: unknown) => {
    if (error instanceof RemoteError && settings.CREWLINE_URL && /^https?:/i.test(url)) return error;
    throw error;
  });
  if (refs instanceof RemoteError)
    return { warnings: [`${refs.message}\nThe gateway is asked to reach it instead.`] };
  if (deliver) await checkDelivery(settings, deliver, remote, refs.defaultBranch);
  if (!needsCode) return { warnings: [] };
  const { archive, leftOut, note: remark } = await packRemote(mirror, refs, ref ?? null, reach);
  return {
    archive,
    warnings: [...describeLeftOut(leftOut).map((line) => `Missing: ${line}.`), ...(remark ? [remark] : [])],
  };
}
