// What differs from one forge to the next. The rules that hold on all of them are in repository.ts.
import type { IncomingHttpHeaders } from 'node:http';
import type { Api } from './api.ts';
import type {
  Comment,
  CommentedEvent,
  CommentTarget,
  ForgeEvent,
  PullRequestDetails,
  WantedPullRequest,
} from './types.ts';

export interface Provider {
  name: string;
  /** The public hosts that are known to run it. */
  hosts: string[];
  gitUser: string;
  /** What a token needs. It completes "The token needs". */
  tokenNeeds: string;
  maxBodyCharacters: number;
  hasSubgroups: boolean;
  apiUrl(webUrl: string): string;
  /** The query that asks for the largest page. */
  pageSize: Record<string, number>;
  /** `path` is the repository's, such as `owner/name`. */
  connect(api: Api, path: string): Client;
  isSigned(headers: IncomingHttpHeaders, body: Buffer, secret: string): boolean;
  /** Throws zod's error for a payload that it cannot read. */
  readEvent(headers: IncomingHttpHeaders, payload: unknown): ForgeEvent | null;
}

export interface StoredPullRequest extends PullRequestDetails {
  base: string;
  title: string;
  body: string;
}

export interface ReviewComment {
  body: string;
  path?: string | null | undefined;
  line?: number | null | undefined;
}

export interface FailedCheck {
  name: string;
  description: string;
  readLog?: () => Promise<string>;
}

export interface Client {
  ownUser(): Promise<string>;
  canWrite(user: string): Promise<boolean>;
  issue(number: number): Promise<{ title: string; body: string; url: string; author: string }>;
  /** Oldest first. */
  comments(on: CommentTarget): Promise<Comment[]>;
  postComment(on: CommentTarget, body: string): Promise<void>;
  pullRequest(number: number): Promise<StoredPullRequest>;
  /** In any state. Those of other branches and of forks may be among them. */
  pullRequestsOf(wanted: WantedPullRequest): Promise<StoredPullRequest[]>;
  openPullRequest(wanted: WantedPullRequest): Promise<StoredPullRequest>;
  updatePullRequest(stored: StoredPullRequest, wanted: WantedPullRequest): Promise<void>;
  closePullRequest(number: number): Promise<void>;
  /** For an event whose id starts with `review:`. */
  review(event: CommentedEvent): Promise<ReviewComment[]>;
  failedChecks(commit: string): Promise<FailedCheck[]>;
}
