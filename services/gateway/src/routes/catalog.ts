import { catalogSchema, usesDesktop } from '@crewline/contracts';
import { foldersFor, gitHostFor } from '@crewline/settings';
import { route } from '../route.ts';

export const catalogRoute = route(
  {
    method: 'get',
    path: '/v1/catalog',
    summary: 'The pipelines, agents and folders that can be named. The default pipeline is first',
    returns: catalogSchema,
  },
  async ({ gateway: { definitions, settings }, caller }) => ({
    pipelines: [...definitions.pipelines.values()]
      .map(({ name, phases }) => ({ name, phases: phases.map((phase) => phase.name) }))
      .sort(
        (a, b) =>
          Number(b.name === settings.CREWLINE_PIPELINE) - Number(a.name === settings.CREWLINE_PIPELINE),
      ),
    agents: [...definitions.agents.values()].map(({ name, tools }) => ({
      name,
      needsFolder: usesDesktop(tools),
    })),
    folders: [...foldersFor(settings, caller.name).keys()],
    caller: caller.name,
    gitHosts: Object.values(settings.config.gitHosts)
      .map(({ url }) => url)
      .filter((url) => gitHostFor(settings.config.gitHosts, caller.name, `${url}/any`)),
    budgetTokens: settings.CREWLINE_BUDGET_TOKENS,
  }),
);
