// A small model cannot write a test file that is right, but it can list commands and what they print.
import { runCommandTool, said, shellQuote, type ToolCall } from '@crewline/contracts';
import { attachedDocuments, paragraphs, requirementsOf, type BuildState } from '@crewline/pipeline';
import * as z from 'zod';
import { callOf, type Move } from './move.ts';

const MAX_EXAMPLES = 4;
const TRIAL_SECONDS = 20;
const EXAMPLES_TOKENS = 1_024;

const exampleSchema = z.object({
  command: z.string().min(1).max(300),
  prints: z.string().max(300),
  fails: z.boolean(),
  requirement: z.string().optional(),
});
export type Example = z.infer<typeof exampleSchema>;

const EXAMPLES_PROMPT =
  'You write tests for a program. Answer in JSON: {"examples": [{"command": a shell command that runs the program, ' +
  '"prints": exactly what it prints, "fails": true if it must end with an error}]}. ' +
  'First copy each example that the request gives. Then add one easy example for each other rule in the request.';

/** What Python, Node, Go, Rust and Java print when a program crashes. It also serves as a pattern for grep. */
export const CRASH = /Traceback|line [0-9]+$|^Node.js v|^panic:|panicked|in thread|open file/m;

export const usersWords = (state: BuildState) =>
  paragraphs(state.brief.idea, attachedDocuments(state), ...state.steering);

export const listRequirements = (state: BuildState) =>
  requirementsOf(state)
    .map(({ id, text }) => `- ${id}: ${text}`)
    .join('\n');

/** The model does not see the code. */
export function askForExamples(
  state: BuildState,
  more: string,
  use: (examples: Example[]) => ToolCall[],
): Move {
  const ids = requirementsOf(state).map(({ id }) => id);
  const plain = exampleSchema.omit({ requirement: true });
  const example = ids.length > 0 ? plain.extend({ requirement: z.enum(ids) }) : plain;
  const { $schema: _, ...answerSchema } = z.toJSONSchema(
    z.object({ examples: z.array(example).min(1).max(MAX_EXAMPLES) }),
  );
  const labelling =
    ids.length > 0 && `Give each example the "requirement" that it tests:\n${listRequirements(state)}`;
  return {
    kind: 'ask',
    prompt: {
      system: paragraphs(EXAMPLES_PROMPT, more),
      history: [said(paragraphs(usersWords(state), labelling))],
      answerSchema,
      suggested: { temperature: 0.2, maxOutputTokens: EXAMPLES_TOKENS },
    },
    read: (reply) => use(examplesIn(reply, state)),
  };
}

/** Not every server holds a reply to its schema, so each example is read by itself. */
export function examplesIn(reply: string, state: BuildState): Example[] {
  const ids = requirementsOf(state).map(({ id }) => id);
  const objects = reply.match(/\{(?:[^{}"]|"(?:[^"\\]|\\.)*")*\}/g) ?? [];
  const examples = objects.flatMap((text) => {
    try {
      return exampleSchema.safeParse(JSON.parse(text)).data ?? [];
    } catch {
      return [];
    }
  });
  return examples
    .filter(({ requirement = '' }) => ids.length === 0 || ids.includes(requirement))
    .filter(({ command }, index, all) => all.findIndex((other) => other.command === command) === index)
    .slice(0, MAX_EXAMPLES);
}

const loosely = (text: string) => text.replace(/['"`]/g, '').replace(/\s+/g, ' ').trim();

/** The user's words hold its command, and after that its output. Any other example is the model's guess. */
export function isUsersOwn({ command, prints, fails }: Example, state: BuildState): boolean {
  const [, ...after] = ` ${loosely(usersWords(state))} `.split(` ${loosely(command)} `);
  const output = loosely(prints).replace(/[.*+?^${}()|[\]\\]/g, '\\$&');
  const stated = new RegExp(`^(?:[\\p{L}:→>-]+ ){0,3}${output}(?:[.,;]? |$)`, 'u');
  return !fails && output !== '' && after.some((rest) => stated.test(rest));
}

/** A command that shows what the program printed, and exits 0 if that is right. */
export function checkFor({ command, prints, fails }: Example): string {
  if (!fails) return `out=$(${command}) && echo "$out" && test "$out" = ${shellQuote(prints.trimEnd())}`;
  const isCalm = `! grep -Eq ${shellQuote(CRASH.source)} <<<"$out"`;
  return `out=$(${command} 2>&1); status=$?; echo "$out"; ((status > 0 && status < 126)) && ${isCalm}`;
}

export const trialCall = (example: Example) =>
  callOf(runCommandTool, { command: checkFor(example), timeout_seconds: TRIAL_SECONDS });
