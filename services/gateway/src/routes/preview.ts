import { grantPreview, previewGrant } from '@crewline/runtime';
import type { RequestHandler } from 'express';
import { lookup } from 'mrmime';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import * as z from 'zod';
import { ADMIN } from '../access.ts';
import type { Gateway } from '../gateway.ts';
import { badField, HttpProblem } from '../problem.ts';
import { codeFiles } from '../result-files.ts';
import { route } from '../route.ts';
import { DASHBOARD_FOLDER } from './dashboard.ts';

export const PREVIEW_PATH = '/preview/:token{/*path}';

/** It goes into a policy, so it holds nothing that a policy gives a meaning to. */
const ORIGIN = /^https?:\/\/[\w.-]{1,253}(:\d{1,5})?$/;
const REWRITTEN_BYTES = 32 * 1024 ** 2;
const DOCTYPE = /^(\xef\xbb\xbf)?(\s|<!--([^-]|-(?!->))*-->)*<!doctype[^>]*>|^\xef\xbb\xbf/i;

export const previewRoutes = [
  route(
    {
      method: 'post',
      path: '/v1/jobs/:id/preview',
      summary: "Get an address that serves a job's code as a sandboxed site, for an hour and without a key",
      status: 201,
      returns: z.object({ url: z.string() }),
    },
    async ({ gateway: { jobs, redis }, id, caller, request }) => {
      await jobs.find(id, caller);
      // Behind a proxy, only the browser's Origin tells the public address.
      const origin = request.get('origin') ?? `http://${request.get('host')}`;
      if (!ORIGIN.test(origin))
        throw badField('Origin', 'must be a host name or an IPv4 address, as in http://localhost:4600');
      return { url: `${origin}/preview/${await grantPreview(redis, { jobId: id, origin })}/` };
    },
  ),
];

/** The page gets no origin, and may load and fetch only what lies under its own address. */
function policyFor(root: string): string {
  return [
    'sandbox allow-scripts allow-forms allow-modals',
    `default-src ${root} data: blob: 'unsafe-inline' 'unsafe-eval'`,
    "form-action 'none'",
    "frame-ancestors 'self'",
  ].join('; ');
}

/** The token is the whole permission: a sandboxed page has no key, and its requests come from Origin null. */
export function previewFiles({ jobs, redis }: Gateway): RequestHandler {
  return async (request, response) => {
    const token = String(request.params.token);
    const grant = await previewGrant(redis, token);
    if (!grant) throw new HttpProblem(404, 'preview_not_found', 'This preview has expired. Start it afresh.');
    response.set({
      'content-security-policy': policyFor(`${grant.origin}/preview/${token}/`),
      'access-control-allow-origin': '*',
      'cross-origin-resource-policy': 'cross-origin',
      'cache-control': 'no-store',
    });
    const asked = [request.params.path ?? ''].flat().join('/');
    const path = asked.replace(/(^|\/)$/, '$1index.html');
    const state = await jobs.findWithFiles(grant.jobId, ADMIN);
    const listed = await codeFiles(jobs, state, state.verification.site?.tree);
    const files = new Map(listed.map((file) => [file.path.slice('code/'.length), file]));
    const file = files.get(path);
    if (!file)
      throw new HttpProblem(404, 'file_not_found', `The project has no file ${JSON.stringify(path)}.`);
    const type = lookup(path) ?? 'application/octet-stream';
    response.type(type);
    const isPage = type === 'text/html';
    if (!/^text\/(html|css|javascript)$/.test(type) || (file.size ?? 0) > REWRITTEN_BYTES)
      return pipeline(file.open(), response);
    // As Latin-1, bytes of any encoding come back as they were.
    const text = withinPreview(
      (await buffer(file.open())).toString('latin1'),
      `/preview/${token}/`,
      path,
      files,
    );
    response.end(isPage ? await withPageScript(text) : text, 'latin1');
  };
}

/** An address that starts at the root would leave the preview. The site's root is the nearest folder that has such a file. */
function withinPreview(text: string, prefix: string, path: string, files: Map<string, unknown>): string {
  const roots = [...[...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index + 1)).reverse(), ''];
  return text.replace(/(?<=["'`(])\/(?=([\w@.~-][\w@.~/-]*))/g, (slash, name: string) => {
    const root = roots.find((folder) => files.has(folder + name));
    return root === undefined ? slash : prefix + encodeURI(root);
  });
}

/** Puts the preview's own script before the page's, and after its doctype, which must come first. */
async function withPageScript(page: string): Promise<string> {
  const script = await readFile(join(DASHBOARD_FOLDER, 'preview-script.js'), 'latin1');
  const start = DOCTYPE.exec(page.slice(0, 8_192))?.[0].length ?? 0;
  return `${page.slice(0, start)}<script>${script}</script>${page.slice(start)}`;
}
