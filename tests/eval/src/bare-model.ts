// The baseline: the model is given the idea and nothing else, once, and its code blocks are the result.
import { filesIn } from '@crewline/agent-host';
import { SetupError } from '@crewline/contracts';
import { callModel } from '@crewline/model';
import { modelFor, type Settings } from '@crewline/settings';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Attempt } from './out-folder.ts';
import type { Score } from './score.ts';

export const BARE = 'bare';

/** As for a plain coder's first try. */
const TEMPERATURE = 0.2;

export async function askBareModel({ job, folder }: Attempt, settings: Settings): Promise<Partial<Score>> {
  const choice = modelFor(settings, 'coder');
  if (!choice.ok) throw new SetupError(choice.problem);
  const idea = job.ideaFiles.map((file) => readFileSync(file, 'utf8')).join('\n');
  const startedAt = Date.now();
  const { outcome, usage } = await callModel({
    endpoint: { ...choice.endpoint, temperature: choice.endpoint.temperature ?? TEMPERATURE },
    profile: {},
    system: '',
    history: [{ role: 'user', content: idea }],
    tools: [],
    signal: new AbortController().signal,
  });
  if (outcome.kind !== 'reply') throw new Error(`The model gave no reply: ${JSON.stringify(outcome)}`);
  writeFileSync(join(folder, 'reply.md'), outcome.entry.content);
  for (const [path, content] of filesIn(outcome.entry.content, idea)) {
    const file = join(folder, 'result/code', path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content);
  }
  return { outcome: 'unverified', usage, seconds: (Date.now() - startedAt) / 1000 };
}
