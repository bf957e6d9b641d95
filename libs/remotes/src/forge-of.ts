import { clipText, limits, plural } from '@crewline/contracts';
import { knownForge, openForge, type Forge, type ForgeKind, type Issue } from '@crewline/forges';
import { proxiedFetch } from '@crewline/programs/connections';
import { webUrlOf, type Remote } from './reach.ts';
import { loginFor, RemoteError } from './remote-git.ts';
import { withTimeout } from './timeout.ts';

/** Each is sent only to the host that it is meant for. */
const USUAL_TOKENS: Record<string, string[]> = {
  'github.com': ['GH_TOKEN', 'GITHUB_TOKEN'],
  'gitlab.com': ['GITLAB_TOKEN'],
};

const PROBE_TIMEOUT_MS = 15_000;

/** A route that only this kind of forge has. */
const PROBE_PATHS: [ForgeKind, string][] = [
  ['gitea', '/api/v1/version'],
  ['gitlab', '/api/v4/version'],
  ['github', '/api/v3/meta'],
];

export async function forgeOf(remote: Remote, signal?: AbortSignal): Promise<Forge> {
  const url = webUrlOf(remote.url);
  const { origin, hostname } = new URL(url);
  const root = remote.host?.forgeUrl ?? origin;
  const kind =
    url.startsWith('http') &&
    (remote.host?.forge ?? knownForge(hostname) ?? (await detectForgeKind(root, signal)));
  if (!kind) {
    const advice =
      'If it is, give its `forge` under gitHosts in crewline.yaml. Otherwise ask only for a branch';
    throw new RemoteError(
      `${remote.url} does not seem to be on GitHub, GitLab, Gitea or Forgejo. ${advice}.`,
      'refused',
    );
  }
  const usual =
    remote.host || remote.login || !origin.startsWith('https:') ? [] : (USUAL_TOKENS[hostname] ?? []);
  const token =
    usual.map((name) => process.env[name]).find(Boolean) ?? (await loginFor(remote, url))?.password ?? null;
  return openForge({ kind, url: root, token }, url, signal);
}

async function detectForgeKind(root: string, signal?: AbortSignal): Promise<ForgeKind | null> {
  for (const [kind, path] of PROBE_PATHS) {
    const response = await proxiedFetch(root + path, {
      redirect: 'manual',
      signal: withTimeout(PROBE_TIMEOUT_MS, signal),
    }).catch(() => {
      throw new RemoteError(`${root} does not answer.`, 'temporary');
    });
    await response.body?.cancel();
    if ([200, 401, 403].includes(response.status) && response.headers.get('content-type')?.includes('json'))
      return kind;
  }
  return null;
}

export function issueAsIdea({ title, body, comments, uncheckedComments }: Issue): string {
  const said = comments.map(({ author, body: text }) => `${author} commented:\n${text}`);
  const unread =
    uncheckedComments > 0
      ? `(${plural(uncheckedComments, 'comment')} left out: the token may not ask who can write.)`
      : '';
  return clipText(
    [title, body, ...said, unread].filter((part) => part.trim()).join('\n\n'),
    limits.ideaCharacters - limits.replyCharacters,
  );
}
