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

  const isApproval = input.type === 'approval';
  for (;;) {
    const line = await askLine(
      isApproval ? 'Approve? (yes, no, cancel, or type what should change) ' : 'Allow this? (yes or no) ',
      signal,
    );
    if (line === null) return null;
    if (isYes(line)) return { inputId, type: 'approve' };
    if (isCancel(line) || (isNo(line) && !isApproval)) return { inputId, type: 'deny' };
    if (!isApproval || !line.trim()) continue;

    const feedback = isNo(line)
      ? await askLine('What should change? (nothing cancels the job) ', signal)
      : line;
    if (feedback === null) return null;
    return feedback.trim() && !isCancel(feedback)
      ? { inputId, type: 'revise', feedback }
      : { inputId, type: 'deny' };
  }
}
