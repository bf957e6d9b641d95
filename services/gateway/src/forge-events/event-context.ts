import type { Forge, ForgeEvent } from '@crewline/forges';
import type { ForgeNames } from '@crewline/runtime';
import type { GitHostConfig } from '@crewline/settings';
import { randomUUID } from 'node:crypto';
import type { Gateway } from '../gateway.ts';

/** An event, with all that is needed to act on it. */
export interface EventContext<Event extends ForgeEvent = ForgeEvent> {
  gateway: Gateway;
  rules: NonNullable<GitHostConfig['webhook']>;
  event: Event;
  forge: Forge;
  names: ForgeNames;
}

/** The forge shows it in its list of deliveries. */
export interface Outcome {
  job: string | null;
  outcome: string;
}

export const ignored = (why: string): Outcome => ({ job: null, outcome: why });

/** The job is safe by now, so a comment that cannot be posted fails nothing. */
export async function commentOnce(
  { forge, event, names }: EventContext,
  on: Parameters<Forge['comment']>[0],
  outcome: Outcome,
): Promise<Outcome> {
  const mine = randomUUID();
  if ((await names.claim(['told', event.id], mine)) === mine)
    await forge.comment(on, event.id, outcome.outcome).catch(() => {});
  return outcome;
}
