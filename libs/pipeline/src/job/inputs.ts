import type { InputRequest } from '@crewline/contracts';
import { addRemarks } from '../gate/remarks.ts';
import type { Run } from '../runs/run-state.ts';
import { giveResult } from '../runs/runs.ts';
import { about, type Change } from './change.ts';

type Unnumbered<Request = InputRequest> = Request extends unknown ? Omit<Request, 'id'> : never;
type Questions = Extract<InputRequest, { type: 'questions' }>['questions'];

/** Makes the job wait for a person. The caller logs why, which keeps the next id apart from this one. */
export function openInput(
  change: Change,
  request: Unnumbered,
  lane: string,
  callId: string | null = null,
): string {
  const id = `input_${change.state.seq + 1}`;
  change.state.inputs.push({ request: { id, ...request }, lane, callId });
  return id;
}

export function askQuestions(change: Change, run: Run, callId: string, questions: Questions): void {
  const isAuto = change.isBuild() && change.state.brief.approval === 'auto';
  const inputId = isAuto ? undefined : openInput(change, { type: 'questions', questions }, run.id, callId);
  const content = questions.map((item) => `${item.question} (default: ${item.default})`).join('\n');
  change.say(run.agent, 'user', 'question', content, { ...about(run), inputId, questions });
  if (!isAuto) return;
  answerQuestions(change, run, callId, questions, [], 'pipeline');
  const assumptions = questions.map((item) => `${item.question} Taken as: ${item.default}`);
  addRemarks(change.state, `${run.id}-questions`, { assumptions });
}

export function answerQuestions(
  change: Change,
  run: Run,
  callId: string,
  questions: Questions,
  answers: string[],
  sender: 'user' | 'pipeline',
): void {
  const content = questions
    .map(
      (item, index) =>
        `${item.question}\nAnswer: ${answers[index]?.trim() ? answers[index] : `${item.default} (assumed)`}`,
    )
    .join('\n\n');
  change.say(sender, run.agent, 'input', content, about(run));
  giveResult(change, run, callId, { ok: true, content });
}
