import type { CrewlineClient } from '@crewline/client';
import type { InputRequest, Reply } from '@crewline/contracts';
import { useDraft } from '../data/draft.ts';
import { Card } from './card.tsx';
import { Action, Form } from './form.tsx';
import { exactJson } from './wording.ts';

export interface Asking<Type> {
  /** The job's or the conversation's id. */
  of: string;
  input: Extract<InputRequest, { type: Type }>;
  onReply: (once: CrewlineClient, reply: Reply) => Promise<unknown>;
}

export function Questions({ of, input, onReply }: Asking<'questions'>) {
  const draft = useDraft<Record<string, string>>(`${of} ${input.id}`, {});
  async function send(once: CrewlineClient) {
    const answers = input.questions.map((_, index) => draft.values[index] ?? '');
    await onReply(once, { inputId: input.id, type: 'answer', answers });
    return 'Your answers were sent.';
  }
  return (
    <Card title="A few questions first" class="asking">
      <Form draft={draft} onSend={send}>
        {input.questions.map((item, index) => (
          <div key={index} class="stack tight">
            <label>
              {item.question}
              <input {...draft.field(String(index))} aria-describedby={`suggestion-${index}`} dir="auto" />
            </label>
            <small id={`suggestion-${index}`} dir="auto">
              If you leave it empty: {item.default}
            </small>
          </div>
        ))}
        <div class="row">
          <button class="primary">Send answers</button>
        </div>
      </Form>
    </Card>
  );
}

/** Each call is allowed or refused by itself. */
export function Confirmation({ of, input: { id: inputId, calls }, onReply }: Asking<'confirmation'>) {
  const draft = useDraft<Record<string, string>>(`${of} ${inputId}`, {});
  const only = calls.flatMap((_, index) => (draft.values[index] === 'refused' ? [] : index + 1));
  const isOne = calls.length === 1;
  async function reply(once: CrewlineClient, allowed: number[]) {
    await onReply(once, { inputId, type: 'approve', only: allowed });
    return allowed.length === 0
      ? 'Refused.'
      : isOne
        ? 'Allowed.'
        : `Allowed ${allowed.length} of ${calls.length}.`;
  }
  return (
    <Card title="Allow this?" class="asking">
      {calls.map((call, index) => {
        const shown = <pre>{call.preview ?? `${call.name} ${exactJson(call.arguments)}`}</pre>;
        return isOne ? (
          shown
        ) : (
          <label key={index} class="call">
            <input
              type="checkbox"
              checked={only.includes(index + 1)}
              onChange={({ currentTarget }) => draft.set({ [index]: currentTarget.checked ? '' : 'refused' })}
            />
            {shown}
          </label>
        );
      })}
      <div class="row">
        {only.length > 0 && (
          <Action tone="primary" run={(once) => reply(once, only)}>
            {isOne ? 'Allow' : `Allow ${only.length} of ${calls.length}`}
          </Action>
        )}
        <Action tone="danger" run={(once) => reply(once, [])}>
          {isOne ? 'Deny' : 'Deny all'}
        </Action>
      </div>
    </Card>
  );
}
