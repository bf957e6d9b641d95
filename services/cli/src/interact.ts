import { GatewayError, isTransient } from '@crewline/client';
import type { Conversation, Job, Reply } from '@crewline/contracts';
import { setTimeout as sleep } from 'node:timers/promises';
import { askForReply } from './terminal/dialogue.ts';
import { describeInput } from './terminal/job-text.ts';
import type { LogDisplay } from './terminal/log-display.ts';
import { note } from './terminal/output.ts';

const MAX_OUTAGE_MS = 120_000;

export interface Interaction<View extends Job | Conversation> {
  /** It may hold its answer for a while. */
  get: () => Promise<View>;
  reply: (reply: Reply) => Promise<unknown>;
  display: LogDisplay<View>;
}

/** Shows a job or a conversation, and answers it from the terminal, until it ends or cannot go on. Null if interrupted. */
export async function interact<View extends Job | Conversation>(
  { get, reply, display }: Interaction<View>,
  interrupt: AbortSignal,
  yes = false,
): Promise<View | null> {
  let reachedAt = Date.now();
  while (!interrupt.aborted) {
    try {
      const view = await get();
      const { status, input } = view;
      reachedAt = Date.now();
      display.show(view);
      if (status === 'queued' || status === 'running') continue;
      await display.catchUp(view);
      if (status !== 'input_required' || !input) return view;

      if (input.type !== 'questions') display.print(`\n${describeInput(input)}\n`);
      // Only a person can confirm a call.
      if (yes && input.type === 'confirmation') return view;
      const moved = AbortSignal.any([interrupt, display.nextMessage()]);
      const answer = yes ? { inputId: input.id, type: 'approve' as const } : await askForReply(input, moved);
      if (answer) await reply(answer);
      else if (!moved.aborted) return view;
    } catch (error) {
      if (interrupt.aborted) break;
      if (error instanceof GatewayError && [400, 409].includes(error.problem.status)) note(error.message);
      else if (isTransient(error) && Date.now() - reachedAt < MAX_OUTAGE_MS) await sleep(500);
      else throw error;
    }
  }
  return null;
}
