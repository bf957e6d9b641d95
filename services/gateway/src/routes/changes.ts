import { changesSchema } from '@crewline/contracts';
import { originOf } from '@crewline/pipeline';
import { listChanges } from '@crewline/workspace';
import { pipeline } from 'node:stream/promises';
import * as z from 'zod';
import { HttpProblem } from '../problem.ts';
import { findTask, patchBaseOf, patchOf } from '../result-files.ts';
import { route } from '../route.ts';

export const changeRoutes = [
  route(
    { method: 'get', path: '/v1/jobs/:id/diff', summary: 'The whole change as a patch', gives: 'text/plain' },
    async ({ gateway: { jobs }, id, caller, response }) => {
      await pipeline(patchOf(jobs, await jobs.findWithFiles(id, caller)), response.type('text/plain'));
    },
  ),
  route(
    {
      method: 'get',
      path: '/v1/jobs/:id/changes',
      summary: 'The changed files, with their versions',
      query: z.object({
        task: z.coerce.number().int().optional().describe("Only this task's"),
        since: z
          .enum(['patch', 'start'])
          .default('patch')
          .describe("`start` adds the earlier jobs' work on a new project"),
      }),
      returns: changesSchema,
    },
    async ({ gateway: { jobs }, id, caller, query }) => {
      const state = await jobs.findWithFiles(id, caller);
      const { repository } = jobs.files.folder(id);
      const head = query.task === undefined ? state.project.head : findTask(state, String(query.task)).commit;
      if (!head) return { items: [] };
      const start = query.since === 'start' ? originOf(state) : patchBaseOf(state);
      const from = query.task === undefined ? start : await repository.parentOf(head);
      return listChanges(repository, from, head);
    },
  ),
  route(
    {
      method: 'get',
      path: '/v1/jobs/:id/blobs/:blob',
      summary: 'One version of a changed file',
      gives: 'application/octet-stream',
    },
    async ({ gateway: { jobs }, id, caller, request, response }) => {
      const { project } = await jobs.findWithFiles(id, caller);
      const { repository } = jobs.files.folder(id);
      const blob = String(request.params.blob);
      const type =
        project.head &&
        /^[0-9a-f]{40}$/.test(blob) &&
        (await repository.git(['cat-file', '-t', blob], { reject: false }));
      if (type !== 'blob')
        throw new HttpProblem(404, 'file_not_found', 'The job has no such version of a file.');
      await pipeline(repository.blob(blob), response.type('application/octet-stream'));
    },
  ),
];
