import { clipText, describeCount } from '@crewline/contracts';
import { fitBody, fitTitle, hasMarker, markerFor } from './bodies.ts';
import { describeChecks } from './check-report.ts';
import { ForgeError, nullIfRefused } from './errors.ts';
import type { Client, StoredPullRequest } from './provider.ts';
import type {
  CommentedEvent,
  CommentTarget,
  Forge,
  Issue,
  PullRequest,
  PullRequestDetails,
  WantedPullRequest,
} from './types.ts';

const MAX_ISSUE_CHARACTERS = 200_000;
const MAX_REVIEW_CHARACTERS = 60_000;

/** All deleted accounts share this name, so it does not show that two texts have one author. */
const DELETED_USER = /^(ghost)?$/i;

const summaryOf = ({ number, url, state }: PullRequest): PullRequest => ({ number, url, state });

/** The rules that hold on every forge. */
export class Repository implements Forge {
  readonly #client: Client;
  readonly #maxBodyCharacters: number;

  constructor(client: Client, maxBodyCharacters: number) {
    this.#client = client;
    this.#maxBodyCharacters = maxBodyCharacters;
  }

  ownUser(): Promise<string> {
    return this.#client.ownUser();
  }

  async canWrite(user: string): Promise<boolean> {
    // A name of dots would change the request's path.
    return !/^\.*$/.test(user) && this.#client.canWrite(user);
  }

  async readIssue(number: number): Promise<Issue> {
    const { author, ...issue } = await this.#client.issue(number);
    const all = (await this.#client.comments({ type: 'issue', number })).filter(
      ({ body }) => !hasMarker(body),
    );

    const isTrusted = new Map<string, boolean | null>(DELETED_USER.test(author) ? [] : [[author, true]]);
    for (const { author: user } of all) {
      if (!isTrusted.has(user)) isTrusted.set(user, await this.canWrite(user).catch(nullIfRefused(401, 403)));
    }
    const comments = all.filter((comment) => isTrusted.get(comment.author));
    const uncheckedComments = all.filter((comment) => isTrusted.get(comment.author) === null).length;

    const size = comments.reduce((sum, { body }) => sum + body.length, issue.body.length);
    if (size > MAX_ISSUE_CHARACTERS) {
      throw new ForgeError(
        `${issue.url} has ${describeCount(size)} characters with its comments, and the limit is ${describeCount(MAX_ISSUE_CHARACTERS)}. Sum it up in a new issue.`,
      );
    }
    return { ...issue, comments, uncheckedComments };
  }

  async readPullRequest(number: number): Promise<PullRequestDetails> {
    const { branch, headCommit, isFromFork, ...pull } = await this.#client.pullRequest(number);
    return { ...summaryOf(pull), branch, headCommit, isFromFork };
  }

  async putPullRequest(pull: WantedPullRequest): Promise<PullRequest> {
    const wanted = {
      ...pull,
      title: fitTitle(pull.title),
      body: fitBody(pull.body, this.#maxBodyCharacters),
    };
    let stored = await this.#findPullRequest(wanted);
    if (!stored) {
      try {
        const opened = await this.#client.openPullRequest(wanted);
        stored = await this.#findPullRequest(wanted);
        if (!stored || stored.number === opened.number) return summaryOf(opened);
      } catch (error) {
        // Each forge has its own status for a pull request that someone else has just opened.
        const isConflict = error instanceof ForgeError && [409, 422].includes(error.status ?? 0);
        stored = isConflict ? await this.#findPullRequest(wanted) : undefined;
        if (!stored) throw error;
      }
    }
    const on = { type: 'pull_request', number: stored.number } as const;
    if (stored.state === 'open' && pull.isGuest) await this.comment(on, `verdict-${pull.commit}`, pull.body);
    else if (stored.state === 'open') await this.#client.updatePullRequest(stored, wanted);
    return summaryOf(stored);
  }

  /** Gitea opens one for each request that arrives at the same moment. All agree to keep the oldest. */
  async #findPullRequest(wanted: WantedPullRequest): Promise<StoredPullRequest | undefined> {
    const pulls = (await this.#client.pullRequestsOf(wanted))
      .filter(({ branch, isFromFork }) => branch === wanted.branch && !isFromFork)
      .toSorted((a, b) => a.number - b.number);
    const open = pulls.filter(({ state }) => state === 'open');
    const [kept, ...twins] = open.filter(({ base }) => base === wanted.base);
    for (const { number } of twins.filter((twin) => twin.number !== kept?.number)) await this.#close(number);
    const ended = pulls.filter(({ headCommit }) => headCommit === (wanted.commit ?? headCommit));
    return kept ?? open[0] ?? ended.findLast(({ state }) => state === 'merged') ?? ended[0];
  }

  async #close(number: number): Promise<void> {
    try {
      await this.#client.closePullRequest(number);
    } catch (error) {
      if ((await this.#client.pullRequest(number)).state === 'open') throw error;
    }
  }

  async comment(on: CommentTarget, id: string, body: string): Promise<void> {
    const marker = markerFor(id);
    const marked = (await this.#client.comments(on)).filter((comment) => comment.body.startsWith(marker));
    const ownUser = marked.length > 0 ? await this.ownUser() : null;
    if (marked.some(({ author }) => author === ownUser)) return;
    await this.#client.postComment(on, fitBody(`${marker}\n\n${body}`, this.#maxBodyCharacters));
  }

  async readReview(event: CommentedEvent): Promise<string> {
    const comments = event.id.startsWith('review:')
      ? await this.#client.review(event)
      : [{ body: event.text }];
    const parts = comments
      .filter(({ body }) => body.trim() && !hasMarker(body))
      .map(({ path, line, body }) => (path ? `${path}${line ? `, line ${line}` : ''}:\n${body}` : body));
    return clipText(parts.join('\n\n'), MAX_REVIEW_CHARACTERS);
  }

  async failedChecks(commit: string): Promise<string> {
    return describeChecks(await this.#client.failedChecks(encodeURIComponent(commit)));
  }
}
