// What a project's files suggest about how it will behave when it is started.
import type { Repository } from '@crewline/workspace';
import { posix } from 'node:path';
import { isTestFile } from '../test-files.ts';

export interface SourceHints {
  paths: string[];
  readme: string;
  mayServe: boolean;
  /** The pages that its code evidently means to serve. */
  pages: string[];
}

const LISTENS =
  '\\.listen\\(|serve_forever|ListenAndServe|net\\.Listen|TcpListener|Flask\\(|FastAPI\\(|runserver|SpringBootApplication|"(vite|next|react-scripts)"';
const SERVES_FILES =
  'express\\.static|sendFile|index\\.html|FileServer|StaticFiles|ServeDir|SimpleHTTPRequestHandler|send_from_directory|vite preview|http-server|"(npx )?serve ';
const SOURCES = ['js', 'mjs', 'cjs', 'ts', 'py', 'go', 'rs', 'java', 'kt'].map((ending) => `*.${ending}`);
const ASIDE = /(^|\/)(\.|(docs?|examples?|coverage|htmlcov|vendor|node_modules|website)\/)/;
const MAX_PAGES = 3;

export async function readHints(repository: Repository, commit: string): Promise<SourceHints> {
  const paths = (await repository.files(commit)).map(({ path }) => path);
  const isOwn = (path: string) => !ASIDE.test(path) && !isTestFile(path);
  async function mentions(pattern: string): Promise<boolean> {
    const args = ['grep', '-lzIE', '-e', pattern, commit, '--', ...SOURCES, '*package.json'];
    const found = await repository.git(args, { reject: false, env: { GIT_LITERAL_PATHSPECS: '0' } });
    return found.split('\0').some((name) => name && isOwn(name.slice(commit.length + 1)));
  }
  const pages = paths.filter((path) => posix.basename(path) === 'index.html' && isOwn(path));
  const readme = paths.find((path) => /^readme(\.(md|rst|txt))?$/i.test(path));
  return {
    paths,
    readme: readme ? await repository.text(commit, readme) : '',
    mayServe: await mentions(LISTENS),
    pages: pages.length > 0 && (await mentions(SERVES_FILES)) ? pages.slice(0, MAX_PAGES) : [],
  };
}

/** `public/app/index.html` may be at /public/app/index.html, /app/index.html or /index.html, or at those folders. */
export function addressesFor(page: string): string[] {
  const names = page.split('/').map(encodeURIComponent);
  const files = names.map((_, index) => `/${names.slice(index).join('/')}`);
  return [
    ...files,
    ...files.map((file) => posix.dirname(file)),
    '/static/index.html',
    '/app/',
    '/ui/',
  ].filter((path) => path !== '/');
}
