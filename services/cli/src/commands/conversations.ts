// The commands for conversations.
import {
  describeUsage,
  isConversationId,
  oneLine,
  printable,
  SetupError,
  type ConversationRequest,
} from '@crewline/contracts';
import { loadSettings, mountedPath, mountFolder, readTextFile } from '@crewline/settings';
import type { Command } from 'commander';
import { existsSync, realpathSync, statSync } from 'node:fs';
import { converse, describeUndo, waitForAnswer } from '../converse.ts';
import { EXIT, exitStatus } from '../exit-status.ts';
import { makePracticeDesktop } from '../practice-desktop.ts';
import { connect } from '../stack/connect.ts';
import { CREWLINE } from '../terminal/command-name.ts';
import { onInterrupt } from '../terminal/interrupts.ts';
import { note, print, toJson } from '../terminal/output.ts';
import { Transcript } from '../terminal/transcript.ts';
import { connectForConversation } from './choose-model.ts';
import { addCommand, exitWith } from './declare.ts';
import { budgetFrom, withBudgetFlags, withPageFlags, type BudgetFlags, type PageFlags } from './flags.ts';
import { pageTable, queryAction } from './query-action.ts';

interface ConversationFlags extends BudgetFlags {
  agent?: string;
  model?: string;
  system?: string;
  local?: boolean;
}

function withConversationFlags(command: Command): Command {
  return withBudgetFlags(command)
    .option('--agent <name>', 'an agent from crewline.yaml')
    .option('--model <name>', "another model of the agent's endpoint")
    .option('--system <text>', 'another system prompt')
    .option('--local', 'use an open model on this machine');
}

function requestFrom(flags: ConversationFlags): ConversationRequest {
  return { agent: flags.agent, model: flags.model, system: flags.system, budget: budgetFrom(flags) };
}

async function ask(words: string[], flags: ConversationFlags & { json?: boolean }): Promise<number> {
  const text = words.length > 0 || process.stdin.isTTY ? words.join(' ') : readTextFile(0);
  if (!text?.trim()) throw new SetupError(`Give a question: ${CREWLINE} ask "What is 15% of 80?"`);
  const interrupt = onInterrupt();
  await using connection = await connectForConversation(loadSettings(), flags, interrupt);
  const { client } = connection;
  const started = await client.conversations.start(requestFrom(flags));
  using display = new Transcript(client, started, flags.json ? process.stderr : process.stdout);
  await display.listening;
  await client.conversations.say(started.id, text);
  const conversation = await waitForAnswer(client, started.id, display, interrupt);
  note(`Spent: ${describeUsage(conversation.usage)}\nTo go on: ${CREWLINE} chat ${started.id}`);
  if (flags.json) print(toJson(conversation, 2));
  return interrupt.aborted ? EXIT.failed : exitStatus(conversation);
}

/** `folder` is asked once a gateway answers, so that nothing is mounted in vain. */
async function chat(id: string | undefined, flags: ConversationFlags, folder?: () => Promise<string>) {
  if (id !== undefined && !isConversationId(id))
    throw new SetupError(
      `chat takes a conversation's id, as \`${CREWLINE} conversations\` lists them. For one question, use ask.`,
    );
  if (id && flags.agent)
    throw new SetupError('A conversation keeps its agent. Leave out --agent, or the id.');
  const settings = loadSettings();
  await using connection = await connectForConversation(settings, flags);
  const { client } = connection;
  const { model, system, budget } = requestFrom(flags);
  if (id && (model ?? system)) await client.conversations.change(id, { model, system });
  if (id && budget) await client.conversations.resume(id, budget);
  const conversation = id
    ? await client.conversations.get(id)
    : await client.conversations.start({ ...requestFrom(flags), folder: await folder?.() });
  note(`Conversation ${conversation.id} with ${conversation.agent}. Type /help for commands, exit to leave.`);
  if (conversation.answer) note(`Last answer: ${oneLine(conversation.answer, 400)}`);
  using display = new Transcript(client, conversation, process.stdout);
  await display.listening;
  return await converse(client, conversation.id, display);
}

async function desktop(
  folder: string | undefined,
  flags: ConversationFlags & { practice?: boolean },
): Promise<number> {
  if ((folder === undefined) === !flags.practice)
    throw new SetupError(`Give either a folder or --practice: ${CREWLINE} desktop ~/Desktop`);
  const organiser = { ...flags, agent: flags.agent ?? 'desktop' };
  const settings = loadSettings();
  if (settings.CREWLINE_URL) {
    if (folder === undefined)
      throw new SetupError('--practice needs a stack on this machine. Unset CREWLINE_URL.');
    return chat(undefined, organiser, async () => folder);
  }
  const isMounted =
    folder !== undefined && !existsSync(folder) && Object.hasOwn(settings.config.folders, folder);
  const given = isMounted ? mountedPath(settings, 'admin', folder) : folder;
  if (given !== undefined && !statSync(given, { throwIfNoEntry: false })?.isDirectory())
    throw new SetupError(`There is no folder ${given}.`);
  return chat(undefined, organiser, async () => {
    const path = given === undefined ? await makePracticeDesktop() : realpathSync(given);
    note(`Folder: ${path}`);
    return isMounted ? folder : mountFolder(settings, path);
  });
}

async function undo(id: string, { json = false }): Promise<number> {
  const settings = loadSettings();
  // Asked before any worker starts, so that a turn which a crash cut short does not go on first.
  await using reader = await connect(settings, { workers: false });
  let conversation = await reader.client.conversations.undo(id, { wait: 0 });
  await using connection = await connect(settings, { workers: 'executor' });
  for (let told; conversation.status === 'running' && !conversation.undo;) {
    conversation = await connection.client.conversations.get(id, { wait: 5 });
    const reason = conversation.reason?.message;
    if (reason && reason !== told) note((told = reason));
  }
  print(json ? toJson(conversation, 2) : describeUndo(conversation));
  return conversation.undo ? EXIT.ok : EXIT.failed;
}

export function addConversationCommands(program: Command): void {
  withConversationFlags(
    addCommand(program, 'ask [text...]', 'get one answer from an agent', 'ask "What is 15% of 80?"'),
  )
    .option('--json', 'print only the conversation, as JSON, on standard output')
    .action(exitWith(ask));

  withConversationFlags(
    addCommand(
      program,
      'chat [conversation]',
      'talk to an agent, or go on with a conversation',
      'chat --agent researcher',
    ),
  ).action(exitWith((id: string | undefined, flags: ConversationFlags) => chat(id, flags)));

  withConversationFlags(
    addCommand(
      program,
      'desktop [folder]',
      'tidy a folder, or one that the operator has mounted by name',
      'desktop ~/Desktop',
    ),
  )
    .option('--practice', 'make a messy throw-away folder to try it on')
    .action(exitWith(desktop));

  addCommand(program, 'undo <conversation>', "take back the desktop organiser's changes", 'undo conv_01k…')
    .option('--json', 'print the conversation as JSON')
    .action(exitWith(undo));

  queryAction<PageFlags>(
    withPageFlags(
      addCommand(program, 'conversations', 'list conversations, newest first', 'conversations --limit 10'),
    ),
    async (client, _, { limit, cursor }) => {
      const page = await client.conversations.list({ limit, cursor });
      const rows = page.items.map(({ id, agent, status, title }) => [
        id,
        agent,
        status,
        oneLine(printable(title), 60),
      ]);
      return {
        value: page,
        text: pageTable(['CONVERSATION', 'AGENT', 'STATUS', 'TITLE'], rows, page.next) ?? 'No conversations.',
      };
    },
  );
}
