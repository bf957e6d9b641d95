import {
  conversationChangeSchema,
  conversationRequestSchema,
  conversationSchema,
  saySchema,
  usesDesktop,
  type AgentDefinition,
} from '@crewline/contracts';
import { createConversation } from '@crewline/pipeline';
import { foldersFor, mountedPath } from '@crewline/settings';
import { idFor, keyOf, postHeaders } from '../idempotency.ts';
import { budgetFor } from '../post-job.ts';
import { badField, HttpProblem } from '../problem.ts';
import { requireSpace } from '../require-storage.ts';
import { conversationResource as resource } from '../resource.ts';
import { route, type Exchange } from '../route.ts';
import { requireChoice } from '../validation.ts';
import { commandRoute, pageQuery, sharedRoutes, waitQuery, viewWhenSettled } from './shared.ts';

const { path } = resource;
const returns = conversationSchema;

async function admit({ gateway, caller }: Exchange): Promise<void> {
  const most = gateway.settings.CREWLINE_MAX_OPEN_JOBS;
  if ((await gateway.conversations.store.count(caller.name, 'conversations')) < most) return;
  const detail = `This key is at its limit of ${most} conversations. Delete some.`;
  throw new HttpProblem(429, 'too_many_conversations', detail);
}

function folderFor({ gateway: { settings }, caller }: Exchange, agent: AgentDefinition, name?: string) {
  if (!usesDesktop(agent.tools)) {
    if (name === undefined) return null;
    throw badField('folder', "goes only with an agent that has the desktop organiser's tools");
  }
  if (name !== undefined && mountedPath(settings, caller.name, name)) return name;
  const known = [...foldersFor(settings, caller.name).keys()].join(', ') || 'there is none';
  throw badField(
    'folder',
    `must be the name of a folder that the operator has mounted in crewline.yaml (${known})`,
  );
}

/** A folder that was given on the command line has a name that says nothing. */
function folderTitleOf({ gateway: { settings }, caller }: Exchange, name: string | null): string | undefined {
  if (name === null || foldersFor(settings, caller.name).has(name)) return undefined;
  return mountedPath(settings, caller.name, name);
}

export const conversationRoutes = [
  route(
    {
      method: 'post',
      path,
      summary: 'Start a conversation',
      body: conversationRequestSchema,
      headers: postHeaders,
      status: 201,
      returns,
    },
    async (exchange) => {
      const { gateway, caller, body, response } = exchange;
      const defined = requireChoice('agent', gateway.definitions.agents, body.agent);
      const agent = { ...defined, model: body.model ?? defined.model, prompt: body.system ?? defined.prompt };
      const folder = folderFor(exchange, agent, body.folder);
      await Promise.all([admit(exchange), requireSpace(gateway.pairing)]);
      const { id } = await idFor(exchange, 'conv', { conversation: body });
      const budget = budgetFor(exchange, body.budget);
      const change = createConversation(
        { id, owner: caller.name, agent, folder, folderTitle: folderTitleOf(exchange, folder), budget },
        body.text,
        Date.now(),
      );
      const isNew = await gateway.conversations.create(change);
      response.location(`${path}/${id}`);
      return gateway.conversations.view(isNew ? change.state : await gateway.conversations.find(id, caller));
    },
  ),
  ...sharedRoutes(resource, pageQuery),
  route(
    {
      method: 'patch',
      path: `${path}/:id`,
      summary: 'Swap its model or system prompt, or compact or reset its history',
      body: conversationChangeSchema,
      returns,
    },
    async ({ gateway: { conversations }, id, caller, body }) =>
      conversations.view(await conversations.command(id, caller, { type: 'change', change: body })),
  ),
  route(
    {
      method: 'post',
      path: `${path}/:id/messages`,
      summary: 'Say something; with `wait`, the reply holds the answer',
      query: waitQuery(0),
      body: saySchema,
      headers: postHeaders,
      status: 202,
      returns,
    },
    async (exchange) => {
      const { gateway, id, caller, body, query } = exchange;
      await gateway.conversations.command(id, caller, { type: 'say', text: body.text }, keyOf(exchange));
      return viewWhenSettled(exchange, resource, id, query.wait);
    },
  ),
  route(
    {
      method: 'post',
      path: `${path}/:id/undo`,
      summary: 'Take back its changes to its folder',
      query: waitQuery(60),
      returns,
    },
    async (exchange) => {
      await exchange.gateway.conversations.command(exchange.id, exchange.caller, { type: 'undo' });
      return viewWhenSettled(exchange, resource, exchange.id, exchange.query.wait);
    },
  ),
  commandRoute(resource, 'cancel', 'Stop the work on its latest message', undefined, () => ({
    type: 'cancel',
  })),
];
