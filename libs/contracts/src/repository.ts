// Where a job's code comes from, and where its result goes.
import * as z from 'zod';

/** As `git check-ref-format` has it. Names reach git's arguments and its own files, so nothing else may pass. */
export const isRefName = (name: string) =>
  name.length <= 200 && !/^$|^-|[\p{Cc} ~^:?*[\\\ufffd]|\.\.|@\{|(^|\/)[./]|\.lock(\/|$)|[./]$/u.test(name);

const refName = z.string().refine(isRefName, 'must be a name that git allows, without spaces');

/** Also in scp's form, `git@host:path`. */
export const isGitUrl = (text: string) => /^((https?|ssh|git|file):\/\/|\w[\w.-]*@[\w.-]+:)/i.test(text);

export const repositorySchema = z.strictObject({
  url: z
    .string()
    .max(2_000)
    .refine(
      (url) => isGitUrl(url) && !/[\p{Cc}]/u.test(url),
      'must be a git URL, as in https://github.com/owner/name',
    )
    .refine(
      (url) => !/^(https?:\/\/[^/]*|\w+:\/\/[^/]*:[^/]*)@/i.test(url),
      "must hold no user name or password; the gateway's operator gives those",
    ),
  /** A branch, a tag or a commit. Without it, the default branch. */
  ref: refName.optional(),
});

export const deliverSchema = z.strictObject({
  type: z.enum(['branch', 'pull_request']),
  branch: refName.refine((name) => !/^(refs\/|HEAD$)/.test(name), "must be a branch's plain name").optional(),
  /** The repository's issue that the pull request closes. */
  issue: z.int().positive().optional(),
  /** From the CLI, which leaves it in the data folder: the job may use its user's own git credentials. */
  grant: z.string().max(100).optional(),
});
export type DeliverRequest = z.infer<typeof deliverSchema>;

/** `url` is the pull request's. */
export const deliverySchema = z.object({
  branch: z.string(),
  commit: z.string(),
  url: z.string().nullable(),
});

const versionSchema = z.object({ mode: z.string(), blob: z.string() }).nullable();
export type FileVersion = z.infer<typeof versionSchema>;

export const changesSchema = z.object({
  items: z.array(
    z.object({
      path: z.string(),
      /** An `unchanged` file was changed on the way, and is again as it was. */
      kind: z.enum(['added', 'changed', 'deleted', 'unchanged']),
      added: z.int(),
      removed: z.int(),
      /** From the user's version to the result's, through each commit that touched it. Null is no file. */
      versions: z.array(versionSchema),
    }),
  ),
});
export type Changes = z.infer<typeof changesSchema>;

/** Forgejo is `gitea`. */
export const forgeKinds = ['github', 'gitlab', 'gitea'] as const;

/** An issue, as a job takes it. */
export const issueSchema = z.object({ idea: z.string(), repository: z.string(), number: z.int() });
export type IssueIdea = z.infer<typeof issueSchema>;
