// The conversations of a chaos run. Each command signs a ledger in the scratch folder, and the last one reads it.
import { run, type TestStack } from '@crewline/testing';
import { randomUUID } from 'node:crypto';
import { expect } from 'vitest';
import { auditCalls, MARK } from './audit.ts';
import type { Fleet } from './fleet.ts';
import { withRetries } from './workload.ts';

export const CONVERSATION_AGENTS = {
  signer: { prompt: 'Keep a ledger.', tools: ['run_command', 'read_file'] },
};

const MESSAGES = ['Sign.', 'Sign again.', 'Read the ledger.'];

/** Returns the conversation's id, once it has answered all that it was told. */
export async function runConversation(stack: TestStack, subject: string): Promise<string> {
  stack.model.play(subject, ({ news }) => {
    if (news.includes('Read the')) return [['read_file', { file_path: 'ledger' }]];
    return news.includes('Sign') ? [run(`echo mark-${randomUUID()} >> ledger; sleep 0.3`)] : 'Done.';
  });
  const once = (key: string) => stack.client.once(`${subject} ${key}`).conversations;
  const { id } = await withRetries(() => once('start').start({ agent: 'signer' }));
  for (const text of MESSAGES) {
    await withRetries(() => once(text).say(id, `${subject} ${text}`));
    while ((await withRetries(() => stack.client.conversations.get(id, { wait: 2 }))).status === 'running');
  }
  return id;
}

export async function auditConversations({ stack }: Fleet, ids: string[]): Promise<void> {
  const { items } = await withRetries(() => stack.client.conversations.list({ limit: 1_000 }));
  expect(items.map(({ id, status }) => `${id} ${status}`).sort()).toEqual(
    ids.map((id) => `${id} idle`).sort(),
  );
  for (const id of ids) {
    const log = await withRetries(() => stack.log({ id }));
    expect(log.filter(({ sender }) => sender === 'user')).toHaveLength(MESSAGES.length);
    const commands = auditCalls(
      log,
      log.findLast(({ type }) => type === 'tool_result').content.match(MARK) ?? [],
    );
    expect(commands).toHaveLength(2);
    expect(JSON.stringify(log)).not.toContain('There is no tool');
  }
}
