import { setTimeout } from 'node:timers/promises';
import { request as http, type Page, type Request, type Route } from 'playwright-core';
import type { Site } from './site.ts';

const QUIET_MS = 250;
const MAX_SETTLE_MS = 3000;
const OUTSIDE_TIMEOUT_MS = 15_000;
const MAX_FINDINGS = 10;
/** Without these a page looks plainer, but works. */
const LOOKS = new Set(['stylesheet', 'font', 'image', 'media', 'manifest']);
const ICON = /\/(favicon|apple-touch-icon)[^/]*$/;

/** How Chromium words what it refuses to a page that is a file. */
const REFUSED_TO_FILES = /URL scheme "file"|(from|by) origin 'null'|cannot be accessed from origin/;
const FILE_ADVICE =
  'The user opens this page as a file, where a path that starts with / leaves the project, and fetch, import and workers cannot load files. Use relative paths and put data in a <script>, or give the project a server with a "start" script in package.json.';

export function isLocal({ hostname, protocol }: URL): boolean {
  return (
    !/^(http|ws)s?:$/.test(protocol) || ['localhost', '127.0.0.1', '[::1]', '0.0.0.0'].includes(hostname)
  );
}

export interface Findings {
  /** The page's own, whatever else was out of reach: a missing file, a syntax error. */
  faults: Set<string>;
  /** These may only follow from what was out of reach. */
  errors: Set<string>;
  /** Code or data that the page needs and the checker could not supply. */
  outOfReach: Set<string>;
  notes: Set<string>;
}

/** Records what goes wrong on a page, and whose fault it is. */
export class PageWatch {
  readonly findings: Findings = {
    faults: new Set(),
    errors: new Set(),
    outOfReach: new Set(),
    notes: new Set(),
  };
  readonly #site: Site;
  readonly #pending = new Set<Request>();
  #lastActivity = 0;

  constructor(site: Site) {
    this.#site = site;
  }

  /** Outside requests go by way of `proxy`, so the browser itself never needs the network. */
  async attach(page: Page, proxy: string | undefined): Promise<void> {
    page.on('pageerror', (error) => {
      const place = /(?:https?|file):\/\/\S+:\d+(?=:\d+)/.exec(error.stack ?? '')?.[0];
      const text = `Uncaught ${error.name || 'error'}: ${error.message}${place ? ` (${place})` : ''}`;
      const isSyntax = error.name === 'SyntaxError' && !/JSON/.test(error.message);
      if (this.#site.hasPackages && /resolve module specifier/.test(text)) {
        this.#add('outOfReach', 'the page imports packages, so it needs --serve');
      }
      this.#add(isSyntax && this.findings.outOfReach.size === 0 ? 'faults' : 'errors', text);
    });
    page.on('console', (message) => {
      const isAboutRequest = message.text().startsWith('Failed to load resource');
      if (message.type() === 'error' && !isAboutRequest)
        this.#add('errors', `Console error: ${message.text()}`);
    });
    page.on('crash', () => this.#add('faults', 'The page crashed.'));
    page.on('websocket', (socket) => {
      if (!isLocal(new URL(socket.url()))) this.#add('outOfReach', `${socket.url()} is blocked`);
    });
    page.on('request', (request) => this.#pending.add(request));
    page.on('response', (response) => this.#finish(response.request(), response.status()));
    page.on('requestfailed', (request) => this.#finish(request, request.failure()?.errorText ?? 'failed'));
    await page.context().route(
      (url) => !isLocal(url),
      (route) => this.#fetchOutside(route, proxy).catch(() => {}),
    );
  }

  /** Waits until no request has been open for a moment, so that late errors are seen. */
  async settle(): Promise<void> {
    const start = (this.#lastActivity = performance.now());
    const isBusy = () => this.#pending.size > 0 || performance.now() - this.#lastActivity < QUIET_MS;
    while (isBusy() && performance.now() - start < MAX_SETTLE_MS) await setTimeout(25);
  }

  #add(kind: keyof Findings, text: string): void {
    const short = text.replaceAll(this.#site.root, '').replace(/\s+/g, ' ').slice(0, 300);
    if (REFUSED_TO_FILES.test(text) && text.includes('file:')) this.findings.notes.add(FILE_ADVICE);
    if (this.findings[kind].size < MAX_FINDINGS) this.findings[kind].add(short);
  }

  #finish(request: Request, outcome: number | string): void {
    this.#pending.delete(request);
    this.#lastActivity = performance.now();
    const url = new URL(request.url());
    if (outcome === 'net::ERR_ABORTED' || Number(outcome) < 400 || ICON.test(url.pathname)) return;

    const type = request.resourceType();
    const isData = type === 'fetch' || type === 'xhr' || type === 'eventsource';
    const failure = `Request failed (${outcome}): ${request.method()} ${url.href}`;
    const isToOtherServer = url.origin !== new URL(this.#site.url).origin;
    const isToBackend =
      isData && (isToOtherServer || request.method() !== 'GET' || !/\.\w+$/.test(url.pathname));
    if (!isLocal(url)) this.#add(LOOKS.has(type) ? 'notes' : 'outOfReach', `${url.href} is blocked`);
    else if (url.protocol === 'file:') {
      this.#add('faults', failure);
      if (isData || !url.href.startsWith(`${this.#site.root}/`)) this.findings.notes.add(FILE_ADVICE);
    } else if (this.#site.isStatic && (isToBackend || outcome === 501))
      this.#add('outOfReach', `${url.href} needs --serve`);
    // A server may rightly refuse a request, as it does a wrong password.
    else if (isData && !this.#site.isStatic && Number(outcome) < 500 && outcome !== 404)
      this.#add('notes', failure);
    else this.#add('faults', failure);
  }

  async #fetchOutside(route: Route, proxy: string | undefined): Promise<void> {
    const client = await http.newContext({ proxy: proxy ? { server: proxy } : undefined });
    try {
      const response = await client.fetch(route.request(), { timeout: OUTSIDE_TIMEOUT_MS }).catch(() => null);
      await (response?.ok() ? route.fulfill({ response }) : route.abort('blockedbyclient'));
    } finally {
      await client.dispose();
    }
  }
}
