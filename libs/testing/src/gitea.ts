import { ADMIN, launchGitea, PASSWORD } from './gitea-server.ts';
import { until } from './processes.ts';

export interface GiteaUser {
  name: string;
  token: string;
}

interface Numbered {
  number: number;
}

interface Review {
  event?: 'COMMENT' | 'REQUEST_CHANGES' | 'APPROVED';
  body?: string;
  comments?: { path: string; line: number; body: string }[];
}

/** The events that Crewline reads. */
const EVENTS = ['issues', 'issue_label', 'pull_request_comment', 'pull_request_review', 'status'];

/** What Crewline's own token needs. */
const SCOPES = ['write:repository', 'write:issue', 'read:user'];

/** A real Gitea for one test file. */
export async function startGitea(): Promise<Gitea> {
  const { url, stop } = await launchGitea();
  return new Gitea(url, stop);
}

export class Gitea {
  constructor(
    readonly url: string,
    readonly stop: () => Promise<void>,
  ) {}

  /** A call below `/api/v1`, as the site's administrator unless a user is given. It throws if refused. */
  async api<Answer = unknown>(
    method: string,
    path: string,
    body?: object,
    user?: GiteaUser,
  ): Promise<Answer> {
    const response = await fetch(`${this.url}/api/v1${path}`, {
      method,
      headers: {
        authorization: `Basic ${btoa(`${user?.name ?? ADMIN}:${PASSWORD}`)}`,
        'content-type': 'application/json',
      },
      ...(body && { body: JSON.stringify(body) }),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`Gitea answered ${method} ${path} with ${response.status}: ${text}`);
    return (text ? JSON.parse(text) : null) as Answer;
  }

  /** The token has only the scopes that Crewline asks for, unless others are given. */
  async createUser(name: string, scopes = SCOPES): Promise<GiteaUser> {
    const account = { username: name, email: `${name}@example.com`, password: PASSWORD };
    await this.api('POST', '/admin/users', { ...account, must_change_password: false });
    const wanted = { name: 'tests', scopes };
    const { sha1 } = await this.api<{ sha1: string }>('POST', `/users/${name}/tokens`, wanted);
    return { name, token: sha1 };
  }

  /** The files are its first commit, on `main`. */
  async createRepository(
    owner: GiteaUser,
    name: string,
    files: Record<string, string>,
    { isPrivate = true } = {},
  ): Promise<GiteaRepository> {
    await this.api('POST', '/user/repos', { name, private: isPrivate }, owner);
    const repository = new GiteaRepository(this, owner, name);
    await repository.commit(files);
    return repository;
  }
}

/** Its methods act as the owner unless a user is given. */
export class GiteaRepository {
  readonly url: string;
  readonly cloneUrl: string;

  constructor(
    readonly gitea: Gitea,
    readonly owner: GiteaUser,
    readonly name: string,
  ) {
    this.url = `${gitea.url}/${owner.name}/${name}`;
    this.cloneUrl = `${this.url}.git`;
  }

  /** A call below `/api/v1/repos/OWNER/NAME`. */
  api<Answer = unknown>(method: string, path: string, body?: object, user = this.owner): Promise<Answer> {
    return this.gitea.api<Answer>(method, `/repos/${this.owner.name}/${this.name}${path}`, body, user);
  }

  /** Adds or replaces files on `branch`, or on a `newBranch` that starts there. Resolves to the commit. */
  async commit(
    files: Record<string, string>,
    {
      branch = 'main',
      newBranch = branch,
      message = 'Change files',
    }: Partial<Record<'branch' | 'newBranch' | 'message', string>> = {},
  ): Promise<string> {
    const changes = Object.entries(files).map(([path, text]) => ({
      operation: 'upload',
      path,
      content: Buffer.from(text).toString('base64'),
    }));
    const body = { files: changes, branch, new_branch: newBranch, message };
    return (await this.api<{ commit: { sha: string } }>('POST', '/contents', body)).commit.sha;
  }

  async addCollaborator(user: GiteaUser, permission: 'read' | 'write' | 'admin'): Promise<void> {
    await this.api('PUT', `/collaborators/${user.name}`, { permission });
  }

  async addWebhook(url: string, secret: string, events = EVENTS): Promise<void> {
    const config = { url, secret, content_type: 'json' };
    await this.api('POST', '/hooks', { type: 'gitea', active: true, events, config });
  }

  async createIssue(title: string, body: string, user?: GiteaUser): Promise<number> {
    return (await this.api<Numbered>('POST', '/issues', { title, body }, user)).number;
  }

  /** Resolves to the label's id, and creates the label if the repository lacks it. */
  async ensureLabel(name: string): Promise<number> {
    const labels = await this.api<{ id: number; name: string }[]>('GET', '/labels');
    const known = labels.find((label) => label.name === name);
    return (known ?? (await this.api<{ id: number }>('POST', '/labels', { name, color: '#336699' }))).id;
  }

  async addLabel(issue: number, name: string, user?: GiteaUser): Promise<void> {
    await this.api('POST', `/issues/${issue}/labels`, { labels: [await this.ensureLabel(name)] }, user);
  }

  /** On an issue or a pull request. */
  async comment(number: number, body: string, user?: GiteaUser): Promise<void> {
    await this.api('POST', `/issues/${number}/comments`, { body }, user);
  }

  comments(number: number): Promise<{ body: string; user: { login: string } }[]> {
    return this.api('GET', `/issues/${number}/comments`);
  }

  async review(pull: number, { event = 'COMMENT', body = '', comments = [] }: Review, user?: GiteaUser) {
    const onLines = comments.map(({ line, ...rest }) => ({ ...rest, new_position: line }));
    await this.api('POST', `/pulls/${pull}/reviews`, { event, body, comments: onLines }, user);
  }

  async setStatus(
    commit: string,
    status: { state: 'pending' | 'success' | 'failure' | 'error'; context: string; description?: string },
    user?: GiteaUser,
  ): Promise<void> {
    await this.api('POST', `/statuses/${commit}`, status, user);
  }

  /** Nobody may push to the branches that match the pattern. */
  async protectBranch(pattern: string): Promise<void> {
    await this.api('POST', '/branch_protections', { rule_name: pattern, enable_push: false });
  }

  /** It waits for Gitea's check for conflicts. A draft cannot be merged. */
  async merge(pull: number, style: 'merge' | 'squash' = 'merge'): Promise<void> {
    const isMergeable = async () =>
      (await this.api<{ mergeable: boolean }>('GET', `/pulls/${pull}`)).mergeable;
    await until(isMergeable, 30_000);
    await this.api('POST', `/pulls/${pull}/merge`, { Do: style });
  }
}
