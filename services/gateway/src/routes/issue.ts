import { issueSchema } from '@crewline/contracts';
import { ForgeError, parseIssueUrl } from '@crewline/forges';
import { forgeOf, issueAsIdea, operatorsReach, RemoteError } from '@crewline/remotes';
import * as z from 'zod';
import { badField, HttpProblem } from '../problem.ts';
import { OUT_OF_REACH } from '../repositories.ts';
import { route, whileConnected } from '../route.ts';

export const issueRoute = route(
  {
    method: 'get',
    path: '/v1/issue',
    summary: "Read an issue as a job's idea and repository",
    query: z.object({ url: z.string().max(2_000) }),
    returns: issueSchema,
  },
  async (exchange) => {
    const { gateway, caller, query } = exchange;
    const address = parseIssueUrl(query.url);
    if (!address)
      throw badField('url', "must be an issue's address, as in https://github.com/owner/name/issues/12");
    const repository = `${address.repositoryUrl}.git`;
    const remote = operatorsReach(gateway.settings, caller.name)(repository);
    if (!remote) throw badField('url', OUT_OF_REACH);
    try {
      const forge = await forgeOf(remote, whileConnected(exchange).signal);
      return { idea: issueAsIdea(await forge.readIssue(address.number)), repository, number: address.number };
    } catch (error) {
      if (!(error instanceof ForgeError || error instanceof RemoteError)) throw error;
      throw new HttpProblem(502, 'issue_unavailable', error.message);
    }
  },
);
