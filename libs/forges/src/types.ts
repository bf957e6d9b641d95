import type { forgeKinds } from '@crewline/contracts';

export type ForgeKind = (typeof forgeKinds)[number];

export interface ForgeAccess {
  kind: ForgeKind;
  /** The web root, such as `https://github.com` or `https://example.com/gitlab`. */
  url: string;
  token: string | null;
}

export interface IssueAddress {
  /** The repository's web address, without `.git`. */
  repositoryUrl: string;
  number: number;
}

export interface Comment {
  author: string;
  body: string;
}

export interface Issue {
  title: string;
  body: string;
  url: string;
  comments: Comment[];
  /** How many comments were left out because the token may not ask what access their authors have. */
  uncheckedComments: number;
}

export interface PullRequest {
  number: number;
  url: string;
  state: 'open' | 'closed' | 'merged';
}

export interface PullRequestDetails extends PullRequest {
  branch: string;
  headCommit: string;
  isFromFork: boolean;
}

export interface WantedPullRequest {
  branch: string;
  /** With it, a closed or merged pull request counts only if it ended at this commit. Others had just the branch's name. */
  commit?: string;
  /** An open pull request may be somebody else's, so it gets the body as a comment, and stays as it is. */
  isGuest?: boolean;
  base: string;
  title: string;
  body: string;
  isDraft: boolean;
}

export interface CommentTarget {
  type: 'issue' | 'pull_request';
  number: number;
}

export type ForgeEvent = {
  /** The HTTP clone URL. */
  repositoryUrl: string;
  /**
   * Names what happened and not its delivery, so a redelivery, or one review that arrives as several events,
   * gives the same value. It is unique within a repository.
   */
  id: string;
  user: string;
} & (
  | {
      type: 'labelled';
      issue: number;
      /** Those just added where the forge says so, else all that the issue has. */
      labels: string[];
    }
  | {
      type: 'commented';
      pullRequest: number;
      /** It may be empty or only a part of a review. `readReview` gives all of it. */
      text: string;
    }
  | { type: 'ci_failed'; commit: string; branch: string | null }
);

export type CommentedEvent = Extract<ForgeEvent, { type: 'commented' }>;

/** One repository on a forge. Every method throws `ForgeError`, or the signal's reason once it is aborted. */
export interface Forge {
  /** Only the comments of the issue's author and of people with write access are returned, less our own. */
  readIssue(number: number): Promise<Issue>;
  canWrite(user: string): Promise<boolean>;
  ownUser(): Promise<string>;
  /**
   * Updates the branch's open pull request or opens one, and is safe to repeat and to race. If the branch's
   * pull request was merged or closed, it is returned unchanged.
   */
  putPullRequest(pull: WantedPullRequest): Promise<PullRequest>;
  readPullRequest(number: number): Promise<PullRequestDetails>;
  /** Safe to repeat: a hidden marker holds `id`, and our own user's comment with it is not posted again. */
  comment(on: CommentTarget, id: string, body: string): Promise<void>;
  /**
   * The text of a review with its line comments. Empty if there is nothing to do: the review is an approval,
   * was withdrawn, or belongs to an earlier event.
   */
  readReview(event: CommentedEvent): Promise<string>;
  /** The failed CI jobs of a commit, with the end of each log where the API gives it. Empty if none failed. */
  failedChecks(commit: string): Promise<string>;
}
