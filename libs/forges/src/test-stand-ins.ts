import { openForge } from './index.ts';
import { githubRoutes } from './test-github.ts';
import { gitlabRoutes } from './test-gitlab.ts';
import { TestRepository, TestServer, TOKEN, type Routes } from './test-server.ts';

const standIns = {
  github: { routes: githubRoutes, root: '', path: 'acme/app' },
  gitlab: { routes: gitlabRoutes, root: '/gitlab', path: 'acme/team/app' },
};
const running: TestServer[] = [];

export const wanted = {
  branch: 'crewline/a',
  base: 'main',
  title: 'Add sums',
  body: 'Verified.',
  isDraft: false,
};

/** The server runs until `stopServers` is called. */
export async function serve(routes?: Routes): Promise<TestServer> {
  const server = await new TestServer(routes).start();
  running.push(server);
  return server;
}

export function stopServers(): void {
  for (const server of running.splice(0)) server.stop();
}

/** A stand-in for the forge, with a client for its one repository. */
export async function startStandIn(
  kind: keyof typeof standIns,
  token: string | null = TOKEN,
  signal?: AbortSignal,
) {
  const { routes, root, path } = standIns[kind];
  const repository = new TestRepository();
  const server = await serve(routes(repository));
  const access = { kind, url: server.url + root, token };
  return { repository, server, access, forge: openForge(access, `${access.url}/${path}.git`, signal) };
}
