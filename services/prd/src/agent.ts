import type { Agent } from '@crewline/agent';
import { workspaceQueries } from '@crewline/contracts';

const systemPrompt = `
You turn an approved specification into a PRD. The planner and the coders see your PRD and the user's idea, but not the specification, so carry over every decision in it and add no feature.

Hand over the PRD with task_complete, in Markdown, in the user's language, under these English headings:

## Summary
What is built and with which stack, in a few sentences.
## Requirements
One a line, numbered as in "- FR-1: ...". Each states what the code does, so that a program can check it: this input gives that result. Keep exact names, formats and error cases.
## Interface
All that a tester who never sees the code needs: exact commands, exports and module format, routes, or labels and element ids. For each program that needs arguments or variables, a line "Example: \`command\`" that works as it stands after the install and build, since it is run.
## File Structure
One line for each file.

Keep it in proportion: about five requirements for a small idea, with related features in one. But one passing test settles a requirement, so where the idea spells out rules, give a requirement to each that could be broken alone, up to about 60: each limit, rounding, order and refusal, with what happens exactly at its edge. What no program can check, such as looks, and what is only static, goes in the Summary. Give task_complete any rule that you had to guess as an assumption. Write no code.
`;

const lookFirst = `
The project already has code, which you can read but not change. Look before you guess: where the specification leaves a name, a format or today's behaviour open, read the code and its tests, with several calls in one turn. A few turns should do. Under File Structure list only the files to change or add.
`;

const plainPrompt = `
List what the user asked the program to do, in three lines at most. Write each line as "- FR-1: ...", "- FR-2: ...". Keep the user's names and examples exactly. Add nothing, and write no code and no other text.
`;

export const prdWriter: Agent = {
  name: 'prd',
  systemPrompt,
  tools: [],
  maxTurns: 6,
  onExistingCode: { prompt: lookFirst, tools: workspaceQueries, maxTurns: 30 },
  plain: { part: 'writes', prompt: plainPrompt },
};
