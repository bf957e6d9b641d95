import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

export const TOKEN = 'token-of-the-tests';
export const COMMIT = 'c'.repeat(40);
const PAGE_SIZE = 2;

export interface Received {
  method: string;
  url: URL;
  headers: IncomingHttpHeaders;
  body: Record<string, unknown>;
}

export interface Reply {
  status?: number;
  headers?: Record<string, string>;
  body?: unknown;
}

/** By method and path, such as `GET /issues/{number}`. */
export type Routes = Record<string, (request: Received, ...parameters: string[]) => Reply>;

export interface TestPull {
  number: number;
  branch: string;
  base: string;
  title: string;
  body: string;
  state: 'open' | 'closed' | 'merged';
  isDraft: boolean;
  isFromFork: boolean;
}

export interface TestComment {
  author: string;
  body: string;
  /** Fields in the forge's own words. */
  extra?: object;
}

/** What a stand-in holds. Its one issue is number 1, by `asker`. */
export class TestRepository {
  readonly access: Record<string, 'read' | 'write' | 'admin'> = {
    bot: 'write',
    writer: 'write',
    boss: 'admin',
    reader: 'read',
  };
  readonly issueComments: TestComment[] = [];
  readonly pullComments: TestComment[] = [];
  readonly pulls: TestPull[] = [];
  hasDrafts = true;
  log = '';

  addPull(pull: Partial<TestPull>): TestPull {
    const usual = {
      branch: 'crewline/a',
      base: 'main',
      title: 'Old',
      body: 'Old',
      isDraft: false,
      isFromFork: false,
    };
    const added: TestPull = { number: this.pulls.length + 2, state: 'open', ...usual, ...pull };
    this.pulls.push(added);
    return added;
  }

  withPull(number: string | undefined, reply: (pull: TestPull) => Reply): Reply {
    const pull = this.pulls.find((one) => String(one.number) === number);
    return pull ? reply(pull) : refuse(404, 'Not Found');
  }

  hasOpenPull(branch: unknown): boolean {
    return this.pulls.some((pull) => pull.branch === branch && pull.state === 'open' && !pull.isFromFork);
  }
}

export const refuse = (status: number, message: unknown): Reply => ({ status, body: { message } });

/** Pages are short whatever size is asked for, so that every list has several. */
export function paged({ url }: Received, items: unknown[], wrap = (page: unknown[]): unknown => page): Reply {
  const page = Number(url.searchParams.get('page') ?? 1);
  const link = (number: number, relation: string) => {
    const target = new URL(url);
    target.searchParams.set('page', String(number));
    return `<${target.href}>; rel="${relation}"`;
  };
  const links = [link(1, 'first'), ...(page * PAGE_SIZE < items.length ? [link(page + 1, 'next')] : [])];
  return {
    headers: { link: links.join(', ') },
    body: wrap(items.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE)),
  };
}

export class TestServer {
  url = '';
  readonly received: Received[] = [];
  /** Replies in place of the routes, unless it gives nothing. */
  intercept: (request: Received) => Reply | 'never' | undefined = () => undefined;
  readonly #routes: Routes;

  readonly #server = createServer((request, response) => {
    void text(request).then((sent) => {
      const { method = '', headers } = request;
      const body = JSON.parse(sent || '{}') as Received['body'];
      const received = { method, url: new URL(request.url ?? '', this.url), headers, body };
      this.received.push(received);
      const reply = this.intercept(received) ?? this.#route(received);
      if (reply === 'never') return;
      response.writeHead(reply.status ?? 200, reply.headers);
      response.end(typeof reply.body === 'string' ? reply.body : JSON.stringify(reply.body));
    });
  });

  constructor(routes: Routes = {}) {
    this.#routes = routes;
  }

  async start(): Promise<this> {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    this.url = `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
    return this;
  }

  stop(): void {
    this.#server.close().closeAllConnections();
  }

  #route(request: Received): Reply {
    if (request.headers.authorization !== `Bearer ${TOKEN}`) return refuse(401, 'Bad credentials');
    for (const [route, reply] of Object.entries(this.#routes)) {
      const pattern = new RegExp(`^${route.replace(/\{\w+\}/g, '([^/]+)')}$`);
      const match = pattern.exec(`${request.method} ${request.url.pathname}`);
      if (match) return reply(request, ...match.slice(1).map(decodeURIComponent));
    }
    return refuse(404, 'Not Found');
  }
}
