import { listenOnLoopback } from '@crewline/programs';
import { once } from 'node:events';
import { createReadStream, existsSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join, relative, resolve } from 'node:path';
import { pipeline } from 'node:stream';
import { pathToFileURL } from 'node:url';
import { lookup } from 'mrmime';
import { isOpenedAsFile } from './opening.ts';
import { SiteError, type Site } from './site.ts';

const NEEDS_COMPILING = /\.(tsx?|jsx|vue|svelte|scss)$/;

function fileAt(path: string): string | undefined {
  return [path, join(path, 'index.html')].find((file) => existsSync(file) && statSync(file).isFile());
}

/** `opening` is `file` or `served` where the project's own start command settles it. */
export async function openFiles(page: string, cwd: string, opening?: string): Promise<Site> {
  const [, path = '', suffix = ''] = /^(?:file:\/\/)?([^?#]*)(.*)$/s.exec(page) ?? [];
  const file = fileAt(resolve(cwd, path)) ?? fileAt(join(cwd, path));
  if (!file) throw new SiteError(`there is no file ${path}`);
  const isFile = opening ? opening === 'file' : await isOpenedAsFile(file, cwd);
  if (!isFile) return serveFiles(file, suffix, cwd);
  return {
    url: pathToFileURL(file).href + suffix,
    root: pathToFileURL(dirname(file)).href,
    isStatic: true,
    hasPackages: false,
    close: async () => {},
  };
}

async function serveFiles(file: string, suffix: string, cwd: string): Promise<Site> {
  const root = relative(cwd, file).startsWith('../') ? dirname(file) : cwd;
  const hasPackages = [root, dirname(file)].some((folder) => existsSync(join(folder, 'package.json')));

  const server = createServer((request, response) => {
    const wanted = pathOf(request.url ?? '/');
    // A page in public/ or dist/ may count its own folder as the root.
    const found = fileAt(join(root, wanted)) ?? fileAt(join(dirname(file), wanted));
    const isBeyondFiles = request.method !== 'GET' || (hasPackages && NEEDS_COMPILING.test(found ?? ''));
    if (isBeyondFiles || !found) return void response.writeHead(isBeyondFiles ? 501 : 404).end();
    const type = lookup(found) ?? 'application/octet-stream';
    response.setHeader('content-type', type.startsWith('text/') ? `${type}; charset=utf-8` : type);
    pipeline(createReadStream(found), response, () => {});
  });
  const port = await listenOnLoopback(server);
  const urlPath = relative(root, file).split('/').map(encodeURIComponent).join('/');
  return {
    url: `http://127.0.0.1:${port}/${urlPath}${suffix}`,
    root: `http://127.0.0.1:${port}`,
    isStatic: true,
    hasPackages,
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}

/** Absolute and free of `..`, so that it stays under any folder that it is joined to. */
function pathOf(target: string): string {
  const [path = ''] = target.split('?');
  try {
    return resolve('/', decodeURIComponent(path).replaceAll('\0', ''));
  } catch {
    return resolve('/', path);
  }
}
