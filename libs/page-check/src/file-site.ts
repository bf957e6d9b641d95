import { listenOnLoopback } from '@crewline/programs';
import { once } from 'node:events';
import { createReadStream, existsSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join, relative, resolve } from 'node:path';
import { pipeline } from 'node:stream';
import { lookup } from 'mrmime';
import { SiteError, type Site } from './site.ts';

const NEEDS_COMPILING = /\.(tsx?|jsx|vue|svelte|scss)$/;

function fileAt(path: string): string | undefined {
  return [path, join(path, 'index.html')].find((file) => existsSync(file) && statSync(file).isFile());
}

/** Serves files over HTTP, since a browser loads no module and no data from a `file:` address. */
export async function serveFiles(page: string, cwd: string): Promise<Site> {
  const [, path = '', suffix = ''] = /^(?:file:\/\/)?([^?#]*)(.*)$/s.exec(page) ?? [];
  const file = fileAt(resolve(cwd, path)) ?? fileAt(join(cwd, path));
  if (!file) throw new SiteError(`there is no file ${path}`);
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
