// The shapes in which SmolLM3-3B wrote its calls, and the examples that must not be taken for one.
import { expect, test } from 'vitest';
import * as z from 'zod';
import { says } from '../testing/replies.ts';
import { attempt, outcomeOf, spec } from '../testing/test-endpoint.ts';

const call = (path) => `<tool_call>\n{"name": "read_file", "arguments": {"path": "${path}"}}\n</tool_call>`;
const tools = [
  spec('read_file', { path: z.string() }),
  spec('edit_file', { path: z.string(), old: z.string(), new: z.string() }),
  spec('assign_task_to_coder', {}),
];
const task =
  '```json\n{\n  "task_number": 1,\n  "task_title": "Convert",\n  "task_description": "Write it."\n}\n```';
const replyTo = (text) => attempt(says(text), { tools });

test.for([
  [`\n${call('a')}\n\nThe script is now in the folder.`, [{ path: 'a' }]],
  [
    `\n</think>\n${call('a')}\n${call('b')}\nIt said 5. So next:\n${call('c')}\nDone.`,
    [{ path: 'a' }, { path: 'b' }],
  ],
  [`Here is the task for the coder:\n\n${task}\n\nI will wait for it.`, [{ task_number: 1 }]],
])('%j is run, and counts as a slip', async ([text, calls]) => {
  const result = await replyTo(text);
  expect(outcomeOf('reply', result).entry.calls.map((made) => made.arguments)).toMatchObject(calls);
  expect(result.isSlip).toBe(true);
});

test.for([
  `A call looks like this:\n${call('a')}`,
  `The format is\n${call('a')}\nand then you wait.`,
  `${call('a')}\nThis is how a file would be read.`,
  `\`\`\`\n${call('a')}\n\`\`\`\nThat was in the log.`,
  `${call('a')}\nAbove is an example. Do not run it.`,
  `For example:\n${task}`,
])('%j is not run', async (text) => expect((await replyTo(text)).outcome.kind).toBe('correct'));

test('JSON that is not a task is an answer', async () => {
  for (const json of ['{"path": "a"}', '{"path": "a", "old": "b", "new": "c"}']) {
    const result = await replyTo(`Here:\n\`\`\`json\n${json}\n\`\`\``);
    expect([outcomeOf('reply', result).entry.calls, result.isSlip]).toEqual([[], undefined]);
  }
});
