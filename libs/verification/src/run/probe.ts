// Asks a server what a person's browser would.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { get } from 'node:http';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import type { Behaviour } from './observation.ts';
import type { Address } from './processes.ts';

const GREETING_MS = 2000;
/** A development server compiles a page when it is first asked for it. */
const ANSWER_MS = 45_000;
const WARM_UP_TRIES = 10;
const MAX_REDIRECTS = 5;

interface Answer {
  url: URL;
  status: number;
  isHtml: boolean;
  location: string | undefined;
}

/** Of several ports, the one with a page speaks for the program, or else one that speaks HTTP. */
export async function probeServer(addresses: Address[], pagePaths: string[]): Promise<Behaviour> {
  const found = await Promise.all(addresses.map((address) => probe(address, pagePaths)));
  const answers = found.filter((one) => typeof one !== 'string');
  const page = answers.find(({ status, isHtml }) => isHtml && status < 300);
  const answer = page ?? answers.find(({ status }) => status >= 500) ?? answers[0];
  if (!answer) return { kind: found.includes('unanswered') ? 'unanswered' : 'accepts' };
  return { kind: 'answered', status: answer.status, page: page ? await loadPage(page.url) : null };
}

async function probe(address: Address, pagePaths: string[]): Promise<Answer | 'accepts' | 'unanswered'> {
  const isHttp = await speaksHttp(address);
  const ask = (path: string) =>
    follow(address, new URL(path, `http://localhost:${address.port}`), isHttp ? ANSWER_MS : GREETING_MS);
  let answer = await ask('/');
  for (let tries = 0; answer?.status === 503 && tries < WARM_UP_TRIES; tries++) {
    await setTimeout(500);
    answer = await ask('/');
  }
  if (!answer) return isHttp ? 'unanswered' : 'accepts';
  for (const path of answer.status === 404 ? pagePaths : []) {
    const other = await ask(path);
    if (other?.status === 200 && other.isHtml) return other;
  }
  return answer;
}

/** An HTTP library refuses a malformed request by itself, so this tells even if the project's handler is broken. */
async function speaksHttp({ host, port }: Address): Promise<boolean> {
  const socket = connect(port, host).setTimeout(GREETING_MS);
  socket.write('GET / HTTP/x\r\n\r\n');
  const reply = await new Promise((resolve) => {
    for (const event of ['data', 'error', 'close', 'timeout']) socket.on(event, resolve);
  });
  socket.destroy();
  return Buffer.isBuffer(reply) && /^(HTTP\/|<!DOCTYPE|<html)/i.test(reply.toString());
}

async function follow(address: Address, url: URL, timeout: number, hops = 0): Promise<Answer | null> {
  const answer = await request(address, url, timeout);
  const location = answer?.location;
  const next = location && URL.canParse(location, url.href) ? new URL(location, url) : null;
  const staysHere = next?.port === url.port && ['localhost', '127.0.0.1'].includes(next.hostname);
  return staysHere && hops < MAX_REDIRECTS ? follow(address, next, timeout, hops + 1) : answer;
}

function request({ host, port }: Address, url: URL, timeout: number): Promise<Answer | null> {
  const headers = { host: url.host, accept: 'text/html,*/*' };
  return new Promise((resolve) => {
    const asking = get({ host, port, path: url.pathname + url.search, headers, timeout }, (response) => {
      const { 'content-type': type = '', location } = response.headers;
      // The browser must reach this very socket, and `localhost` may name two.
      const direct = new URL(url);
      if (host === '127.0.0.1') direct.hostname = host;
      resolve({
        url: direct,
        status: response.statusCode ?? 0,
        isHtml: type.includes('text/html'),
        location,
      });
      response.destroy();
    });
    asking.on('timeout', () => asking.destroy()).on('error', () => resolve(null));
  });
}

async function loadPage(url: URL): Promise<{ exitCode: number; report: string }> {
  const checker = spawn('check-page', [url.href], { stdio: ['ignore', 'pipe', 'inherit'] });
  const [report] = await Promise.all([text(checker.stdout), once(checker, 'close')]);
  return { exitCode: checker.exitCode ?? 1, report };
}
