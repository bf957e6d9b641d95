import { limits } from '@crewline/contracts';
import { BadPayload, BadSignature, ForgeError, knownForge, readWebhook } from '@crewline/forges';
import { RemoteError } from '@crewline/remotes';
import { buffer } from 'node:stream/consumers';
import * as z from 'zod';
import { actOnEvent } from '../forge-events/act-on-event.ts';
import { ignored } from '../forge-events/event-context.ts';
import { HttpProblem } from '../problem.ts';
import { boundedBody } from '../request-body.ts';
import { route } from '../route.ts';

export const forgeRoute = route(
  {
    method: 'post',
    path: '/v1/forges/:name/events',
    summary: 'Take a signed webhook from the forge with this name under gitHosts',
    takes: 'application/json',
    returns: z.object({ job: z.string().nullable(), outcome: z.string() }),
    isPublic: true,
  },
  async ({ gateway, request }) => {
    const { config, environment } = gateway.settings;
    const host = new Map(Object.entries(config.gitHosts)).get(String(request.params.name));
    const kind = host && (host.forge ?? knownForge(new URL(host.url).hostname));
    const secret = environment[host?.webhook?.secretEnv ?? ''];
    if (!host?.webhook || !kind || !secret)
      throw new HttpProblem(
        404,
        'forge_not_found',
        'No entry of gitHosts has this name, a forge, and a webhook whose secret is set.',
      );
    try {
      const event = readWebhook(
        kind,
        request.headers,
        await buffer(boundedBody(request, limits.bodyBytes)),
        secret,
      );
      return event
        ? await actOnEvent(gateway, host, host.webhook, event)
        : ignored('Such an event starts nothing.');
    } catch (error) {
      if (error instanceof BadSignature) throw new HttpProblem(401, 'bad_signature', error.message);
      if (error instanceof BadPayload) throw new HttpProblem(400, 'bad_event', error.message);
      if (error instanceof ForgeError || error instanceof RemoteError)
        throw new HttpProblem(502, 'forge_failed', error.message);
      throw error;
    }
  },
);
