import { printable, type InputRequest, type Reply } from '@crewline/contracts';
import { askLine, isNo, isYes } from './lines.ts';

const isCancel = (line: string) => /^(cancel|quit|exit|q|deny)[.!]?$/i.test(line.trim());

/** Asks the user for what a job waits for. Null if input ends, or the signal fires, first. */
export async function askForReply(input: InputRequest, signal: AbortSignal): Promise<Reply | null> {
  const inputId = input.id;
  if (input.type === 'questions') {
    const answers = [];
    for (const { question, default: assumed } of input.questions) {
      const answer = await askLine(printable(`${question} [${assumed}] `), signal);
      if (answer === null) return null;
      answers.push(answer);
    }
    return { inputId, type: 'answer', answers };
  }

  if (input.type === 'confirmation') return askToAllow(input, signal);

  for (;;) {
    const line = await askLine('Approve? (yes, no, cancel, or type what should change) ', signal);
    if (line === null) return null;
    if (isYes(line)) return { inputId, type: 'approve' };
    if (isCancel(line)) return { inputId, type: 'deny' };
    if (!line.trim()) continue;

    const feedback = isNo(line)
      ? await askLine('What should change? (nothing cancels the job) ', signal)
      : line;
    if (feedback === null) return null;
    return feedback.trim() && !isCancel(feedback)
      ? { inputId, type: 'revise', feedback }
      : { inputId, type: 'deny' };
  }
}

async function askToAllow(
  { id: inputId, calls }: Extract<InputRequest, { type: 'confirmation' }>,
  signal: AbortSignal,
): Promise<Reply | null> {
  const choices = calls.length > 1 ? 'yes, no, or the numbers to allow' : 'yes or no';
  for (;;) {
    const line = await askLine(`Allow this? (${choices}) `, signal);
    if (line === null) return null;
    if (isYes(line)) return { inputId, type: 'approve' };
    if (isNo(line) || isCancel(line)) return { inputId, type: 'deny' };
    const only = callNumbers(line);
    if (only?.every((number) => number <= calls.length)) return { inputId, type: 'approve', only };
  }
}

/** Null unless the text is a list such as 1,3. */
export function callNumbers(text: string): number[] | null {
  const words = text.trim().split(/[\s,]+/);
  return words.every((word) => /^[1-9]\d{0,2}$/.test(word)) ? words.map(Number) : null;
}
