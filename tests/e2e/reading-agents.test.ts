import { complete, crew, TestStack, write } from '@crewline/testing';
import { afterAll, expect, test } from 'vitest';

const stack = await TestStack.start();
afterAll(() => stack.stop());

const toolsOf = (call) => call.body.tools.map((tool) => tool.function.name);

test.concurrent('on existing code the clarifier and the PRD writer read it, for many turns, and cannot change it', async () => {
  const files = Object.fromEntries(Array.from({ length: 25 }, (_, n) => [`part${n}.txt`, `content ${n}`]));
  const looking = (document: string) => [
    ...Array.from({ length: 9 }, (_, n) => [['read_file', { file_path: `part${n}.txt` }]]),
    [write('part0.txt', 'changed')],
    [complete(document)],
  ];
  const job = await stack.build(
    crew({ clarifier: looking('# Greeter'), prd: looking('- FR-1: It prints hello.') }),
    { files },
  );
  expect(job.status).toBe('succeeded');
  for (const agent of ['clarifier', 'prd']) {
    const calls = stack.model.callsFor(job.idea, agent);
    expect(calls[0].body.messages[0].content).toContain('Look before you guess');
    expect(calls[9].news).toContain('content 8');
    expect(calls[10].news).toContain('no tool named "write_file"');
  }
});

test.concurrent('for a new project they get no such tools', async () => {
  const job = await stack.build(crew());
  const [clarifier, prd] = stack.model.callsFor(job.idea);
  expect([toolsOf(clarifier), toolsOf(prd)]).toEqual([['task_complete'], ['task_complete']]);
  expect(JSON.stringify([clarifier.body, prd.body])).not.toContain('Look before');
});
