import { fleetSchema, spendSchema } from '@crewline/contracts';
import { liveWorkers, readSpend, SPEND_DAYS } from '@crewline/runtime';
import * as z from 'zod';
import { requireStores } from '../require-storage.ts';
import { route } from '../route.ts';

const health = { method: 'get', isPublic: true, returns: z.object({ status: z.literal('ok') }) } as const;

export const fleetRoutes = [
  route(
    { method: 'get', path: '/v1/workers', summary: 'Live workers and queue depths', returns: fleetSchema },
    async ({ gateway }) => ({
      items: await liveWorkers(gateway.redis),
      queues: await gateway.queues.depths(),
    }),
  ),
  route(
    {
      method: 'get',
      path: '/v1/spend',
      summary: 'Tokens and cost by day and by key, newest first',
      query: z.object({ days: z.coerce.number().int().min(1).max(SPEND_DAYS).default(30) }),
      returns: spendSchema,
    },
    async ({ gateway, caller, query }) => ({
      items: (await readSpend(gateway.redis, query.days)).filter(
        ({ key }) => caller.seesAll || key === caller.name,
      ),
    }),
  ),
  route({ ...health, path: '/healthz', summary: 'The gateway is alive' }, async () => ({ status: 'ok' })),
  route(
    { ...health, path: '/readyz', summary: 'Redis answers, and the data folder is its own' },
    async ({ gateway }) => {
      await requireStores(gateway.pairing);
      return { status: 'ok' };
    },
  ),
];
