// A conversation from the terminal's side: one answer, or a dialogue until the user leaves.
import { GatewayError, type CrewlineClient } from '@crewline/client';
import {
  describeUsage,
  plural,
  printable,
  type Conversation,
  type ConversationChange,
} from '@crewline/contracts';
import { interact } from './interact.ts';
import { EXIT, exitStatus } from './exit-status.ts';
import { CREWLINE } from './terminal/command-name.ts';
import { interrupts } from './terminal/interrupts.ts';
import { askLine } from './terminal/lines.ts';
import { note, paint } from './terminal/output.ts';
import type { Transcript } from './terminal/transcript.ts';

const HELP = [
  '/model NAME    swap the model',
  '/system TEXT   swap the system prompt',
  '/compact       replace the history with a summary',
  '/reset         forget the history',
  '/budget TOKENS go on with a larger budget',
  '/undo          take back the changes to the folder',
  'exit           leave; the conversation is kept',
].join('\n');

/** Shows the conversation until the agent has stopped working. An interrupt stops the agent, not the conversation. */
export async function waitForAnswer(
  { conversations }: CrewlineClient,
  id: string,
  display: Transcript,
  interrupt: AbortSignal,
) {
  const get = () => conversations.get(id, { wait: 2, signal: interrupt });
  const settled = await interact(
    { get, reply: (reply) => conversations.reply(id, reply), display },
    interrupt,
  );
  const conversation = settled ?? (await conversations.cancel(id));
  await display.catchUp(conversation);
  const { status, reason } = conversation;
  if (!settled) display.print(paint.yellow('Stopped.'));
  else if (reason)
    display.print(
      paint.red(
        printable(`${status === 'paused' ? 'Paused' : 'No answer'} (${reason.code}): ${reason.message}`),
      ),
    );
  return conversation;
}

export function describeUndo({ undo }: Conversation): string {
  if (!undo) return 'The undo has not finished.';
  const unlisted = undo.notRestored - undo.problems.length;
  return printable(
    [
      undo.restored > 0 ? `Took back ${plural(undo.restored, 'change')}.` : 'There was nothing to take back.',
      ...undo.problems.map(({ what, why }) => `Not undone: ${what} (${why})`),
      ...(unlisted > 0 ? [`Not undone: ${unlisted} more`] : []),
    ].join('\n'),
  );
}

/** Ctrl-C stops an answer; at the prompt it leaves. Returns the exit status. */
export async function converse(client: CrewlineClient, id: string, display: Transcript): Promise<number> {
  const nextInterrupt = interrupts();
  const first = await client.conversations.get(id);
  let conversation =
    first.status === 'idle' ? first : await waitForAnswer(client, id, display, nextInterrupt());
  let status: number = EXIT.ok;
  while (conversation.status !== 'input_required') {
    const line = (await askLine(paint.bold('> '), nextInterrupt()))?.trim();
    if (line === undefined || /^\/?(exit|quit)$/i.test(line)) break;
    try {
      if (!line || !(await act(client, id, line))) continue;
    } catch (error) {
      if (!(error instanceof GatewayError) || error.problem.status > 409) throw error;
      note(error.message);
      continue;
    }
    conversation = await waitForAnswer(client, id, display, nextInterrupt());
    status = exitStatus(conversation);
    if (line === '/undo') display.print(describeUndo(conversation));
    if (conversation.reason?.code === 'budget_exhausted') note('Type /budget TOKENS to go on.');
  }
  note(`Spent: ${describeUsage(conversation.usage)}\nTo go on: ${CREWLINE} chat ${id}`);
  if (conversation.folder) note(`To take its changes back: ${CREWLINE} undo ${id}`);
  return conversation.status === 'input_required' ? EXIT.waiting : status;
}

/** Sends a line, or obeys it if it is a command. False if nothing was sent. */
async function act({ conversations }: CrewlineClient, id: string, line: string): Promise<boolean> {
  const [, command, rest = ''] = /^\/([a-z]+)(?:\s+(.*))?$/.exec(line) ?? [];
  const change = (how: ConversationChange) => conversations.change(id, how);
  const tokens = Number(rest.replace(/[,_]/g, ''));
  const justTell = (text: string) => {
    note(text);
    return false;
  };
  if (command === undefined) await conversations.say(id, line);
  else if (command === 'model' || command === 'system') {
    if (!rest)
      return justTell((await conversations.get(id))[command] ?? 'It uses the default from the settings.');
    await change({ [command]: rest });
  } else if (command === 'compact' || command === 'reset') await change({ history: command });
  else if (command === 'budget' && tokens > 0) await conversations.resume(id, { tokens });
  else if (command === 'undo') await conversations.undo(id, { wait: 0 });
  else return justTell(HELP);
  return true;
}
