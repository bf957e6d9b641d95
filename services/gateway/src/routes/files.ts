import { resultFilesSchema } from '@crewline/contracts';
import { makePrivateFolder, removePrivateFolder } from '@crewline/programs';
import { exportCode, packResult } from '@crewline/workspace';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { HttpProblem } from '../problem.ts';
import { codeFiles, findTask, reportFiles, sizeOf } from '../result-files.ts';
import { route } from '../route.ts';

const BINARY = /\.(png|jpe?g|gif|webp|ico|pdf|zip|gz|woff2?|ttf|wasm|mp3|wav|sqlite|db|bin)$/i;

export const fileRoutes = [
  route(
    {
      method: 'get',
      path: '/v1/jobs/:id/tasks/:number/diff',
      summary: "A task's commit as a unified diff",
      gives: 'text/plain',
    },
    async ({ gateway: { jobs }, id, caller, request, response }) => {
      const state = await jobs.findWithFiles(id, caller);
      const task = findTask(state, String(request.params.number));
      await pipeline(
        task.commit ? jobs.files.folder(id).repository.diffOf(task.commit) : [],
        response.type('text/plain'),
      );
    },
  ),
  route(
    { method: 'get', path: '/v1/jobs/:id/files', summary: "List a job's result", returns: resultFilesSchema },
    async ({ gateway: { jobs }, id, caller }) => {
      const state = await jobs.findWithFiles(id, caller);
      const entries = [...(await reportFiles(jobs, state)), ...(await codeFiles(jobs, state))];
      return {
        items: await Promise.all(
          entries.map(async (entry) => ({ path: entry.path, size: await sizeOf(entry) })),
        ),
      };
    },
  ),
  route(
    { method: 'get', path: '/v1/jobs/:id/files/*path', summary: 'One file of the result', gives: '*/*' },
    async ({ gateway: { jobs }, id, caller, request, response }) => {
      const state = await jobs.findWithFiles(id, caller);
      const path = [request.params.path].flat().join('/');
      const entries = await (path.startsWith('code/') ? codeFiles : reportFiles)(jobs, state);
      const entry = entries.find((candidate) => candidate.path === path);
      if (!entry)
        throw new HttpProblem(404, 'file_not_found', `The result has no file ${JSON.stringify(path)}.`);
      // A generated page must not run as the gateway's own, so it is sent as text.
      response
        .type(BINARY.exec(path)?.[0] ?? 'text/plain')
        .set('content-security-policy', "sandbox; default-src 'none'");
      await pipeline(entry.open(), response);
    },
  ),
  route(
    {
      method: 'get',
      path: '/v1/jobs/:id/archive',
      summary: 'The whole result as a .tar.gz',
      gives: 'application/gzip',
    },
    async ({ gateway: { jobs }, id, caller, response }) => {
      const state = await jobs.findWithFiles(id, caller);
      const folder = makePrivateFolder();
      try {
        await exportCode(jobs.files.folder(id).repository, join(folder, 'code'), state.project.head);
        for (const { path, open } of await reportFiles(jobs, state)) {
          await mkdir(dirname(join(folder, path)), { recursive: true });
          await writeFile(join(folder, path), open());
        }
        response.attachment(`${id}.tar.gz`);
        await pipeline(await packResult(folder), response);
      } finally {
        await removePrivateFolder(folder);
      }
    },
  ),
];
