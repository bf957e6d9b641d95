import {
  isJobId,
  jobRequestSchema,
  jobSchema,
  jobStatuses,
  limits,
  retryRequestSchema,
  steerSchema,
} from '@crewline/contracts';
import { viewJob } from '@crewline/pipeline';
import * as z from 'zod';
import { postHeaders } from '../idempotency.ts';
import { postJob } from '../post-job.ts';
import { boundedBody } from '../request-body.ts';
import { requireSpace } from '../require-storage.ts';
import { jobResource } from '../resource.ts';
import { retryJob } from '../retry-job.ts';
import { route } from '../route.ts';
import { commandRoute, pageQuery, sharedRoutes } from './shared.ts';

const listQuery = pageQuery
  .extend({
    status: z.enum(jobStatuses).optional(),
    q: z.string().max(500).optional().describe('Words of the idea, or an id'),
    thread: z.string().refine(isJobId, "must be a job's id").optional().describe("A job's `thread`"),
  })
  .refine(({ status, thread }) => !status || !thread, { path: ['thread'], error: 'cannot go with status' });

export const jobRoutes = [
  route(
    {
      method: 'post',
      path: '/v1/jobs',
      summary: 'Post a job',
      body: jobRequestSchema,
      headers: postHeaders,
      status: 202,
      returns: jobSchema,
    },
    async (exchange) => {
      const state = await postJob(exchange, exchange.body);
      exchange.response.location(`/v1/jobs/${state.id}`);
      const job = await exchange.gateway.jobs.view(state);
      const { webhook } = exchange.body;
      const secret = typeof webhook === 'object' && webhook.secret ? null : state.brief.webhook?.secret;
      return secret ? { ...job, webhook: { ...viewJob(state).webhook, secret } } : job;
    },
  ),
  route(
    {
      method: 'post',
      path: '/v1/jobs/:id/retry',
      summary: 'Post a job that goes on from a failed, cancelled or unverified one',
      body: retryRequestSchema,
      headers: postHeaders,
      status: 202,
      returns: jobSchema,
    },
    async (exchange) => {
      const state = await retryJob(exchange, exchange.id, exchange.body);
      exchange.response.location(`/v1/jobs/${state.id}`);
      return exchange.gateway.jobs.view(state);
    },
  ),
  route(
    {
      method: 'post',
      path: '/v1/uploads',
      summary: 'Upload an existing project as a .tar.gz',
      takes: 'application/gzip',
      status: 201,
      returns: z.object({ id: z.string() }),
    },
    async ({ gateway, caller, request }) => {
      await requireSpace(gateway.pairing);
      return {
        id: await gateway.files.uploads.saveArchive(caller.name, boundedBody(request, limits.uploadBytes)),
      };
    },
  ),
  ...sharedRoutes(jobResource, listQuery),
  commandRoute(
    jobResource,
    'steer',
    "Put a steering note into the agents' next turn",
    steerSchema,
    ({ text }) => ({
      type: 'steer',
      text,
    }),
  ),
  commandRoute(jobResource, 'pause', 'Hold a job', undefined, () => ({ type: 'pause' })),
  commandRoute(jobResource, 'cancel', 'Stop a job for good', undefined, () => ({ type: 'cancel' })),
];
