import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { count } from './src/count.js';
import { advance, cast, create, enrol, ensure, ensureStatus, summary, withdraw } from './src/elections.js';
import { electionPage, homePage } from './src/pages.js';
import { find, newestFirst } from './src/store.js';

const script = readFileSync(new URL('dist/ballot.js', import.meta.url));
const json = (status, value) => [status, 'application/json', JSON.stringify(value)];

function api({ method, headers }, path, raw) {
  const [, slug, action = ''] = /^\/api\/elections\/([^/]+)(\/\w+)?$/.exec(path) ?? [];
  const route = `${method} ${slug ? `SLUG${action}` : path}`;
  const isSecretary = process.env.ADMIN_KEY && headers.authorization === `Bearer ${process.env.ADMIN_KEY}`;
  ensure(isSecretary || route === 'POST SLUG/ballots', 401, 'Wrong key');
  const body = () => JSON.parse(raw) ?? {};
  const election = slug && find(slug);
  ensure(!slug || election, 404, 'No such election');
  switch (route) {
    case 'POST /api/elections':
      return json(201, summary(create(body())));
    case 'GET SLUG':
      return json(200, summary(election));
    case 'POST SLUG/voters':
      return json(201, enrol(election, body()));
    case 'POST SLUG/open':
      return json(200, summary(advance(election, 'draft', 'open')));
    case 'POST SLUG/close':
      return json(200, summary(advance(election, 'open', 'closed')));
    case 'POST SLUG/withdrawals':
      return json(200, summary(withdraw(election, body())));
    case 'POST SLUG/ballots':
      return json(201, cast(election, body()));
    case 'GET SLUG/results':
      ensureStatus(election, 'closed');
      return json(200, count(election));
    default:
      return json(404, { error: 'No such route' });
  }
}

function site(path) {
  if (path === '/') return [200, 'text/html', homePage(newestFirst())];
  if (path === '/ballot.js') return [200, 'text/javascript', script];
  const election = path.startsWith('/e/') && find(path.slice(3));
  return election && election.status !== 'draft'
    ? [200, 'text/html', electionPage(election)]
    : [404, 'text/html', '<h1>Not found</h1>'];
}

async function answer(request) {
  const [path] = request.url.split('?');
  try {
    return path.startsWith('/api/') ? api(request, path, await text(request)) : site(path);
  } catch (error) {
    return json(error.status ?? (error instanceof SyntaxError ? 400 : 500), { error: error.message });
  }
}

createServer((request, response) => {
  void answer(request).then(([status, type, content]) =>
    response.writeHead(status, { 'content-type': `${type}; charset=utf-8` }).end(content),
  );
}).listen(Number(process.env.PORT), '127.0.0.1');

// Stopping between writes leaves no lock behind.
process.on('SIGTERM', () => process.exit());
