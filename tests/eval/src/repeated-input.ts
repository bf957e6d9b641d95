import * as z from 'zod';

const requestSchema = z.object({
  model: z.string(),
  tools: z.array(z.unknown()).default([]),
  messages: z.array(z.unknown()).default([]),
  instructions: z.string().default(''),
  system: z.union([z.string(), z.array(z.unknown())]).default([]),
  input: z.array(z.unknown()).default([]),
});

/** What the model reads, in the order in which providers cache it. */
function promptOf(body: string): { model: string; text: string } {
  const { model, tools, instructions, system, messages, input } = requestSchema.parse(JSON.parse(body));
  // Claude's cache marks move from one request to the next, and are no part of the prompt.
  const withoutMarks = (key: string, value: unknown) => (key === 'cache_control' ? undefined : value);
  const json = (items: unknown[]) => items.map((item) => JSON.stringify(item, withoutMarks)).join('');
  return { model, text: json(tools) + instructions + json([system, messages, input].flat()) };
}

function commonLength(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

/**
 * Counts the characters of these requests' prompts, and those among them that repeat the beginning of an
 * earlier prompt to the same model. A request that was only sent again counts once.
 */
export function repeatedInput(bodies: string[]): { all: number; repeated: number } {
  const characters = { all: 0, repeated: 0 };
  const seen = new Map<string, string[]>();
  for (const { model, text } of bodies.map(promptOf)) {
    const earlier = seen.get(model) ?? [];
    if (earlier.includes(text)) continue;
    characters.all += text.length;
    characters.repeated += Math.max(0, ...earlier.map((other) => commonLength(text, other)));
    seen.set(model, [...earlier, text]);
  }
  return characters;
}
