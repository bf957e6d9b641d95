import { grantPreview, previewGrant } from '@crewline/runtime';
import type { RequestHandler } from 'express';
import { lookup } from 'mrmime';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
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
    const files = await codeFiles(jobs, await jobs.findWithFiles(grant.jobId, ADMIN));
    const file = files.find((candidate) => candidate.path === `code/${path}`);
    if (!file)
      throw new HttpProblem(404, 'file_not_found', `The project has no file ${JSON.stringify(path)}.`);
    const type = lookup(path) ?? 'application/octet-stream';
    response.type(type);
    await pipeline(type === 'text/html' ? withStorage(file.open()) : file.open(), response);
  };
}

/** Puts the stand-in for storage before the page's own scripts, and after its doctype, which must come first. */
async function* withStorage(page: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  let script = `<script>${await readFile(join(DASHBOARD_FOLDER, 'preview-storage.js'), 'utf8')}</script>`;
  for await (const chunk of page) {
    const start = script ? (DOCTYPE.exec(chunk.toString('latin1', 0, 8_192))?.[0].length ?? 0) : 0;
    yield Buffer.concat([chunk.subarray(0, start), Buffer.from(script), chunk.subarray(start)]);
    script = '';
  }
}
