import type { InputRequest, Reply } from '@crewline/contracts';
import { Card } from './card.tsx';
import { Actions, Form, TextForm } from './form.tsx';
import { Markdown } from './markdown.tsx';
import { exactJson } from './wording.ts';

interface Props {
  input: InputRequest;
  onReply: (reply: Reply) => Promise<unknown>;
}

/** A question, an approval or a confirmation, answered in place. Give it the input's id as its `key`. */
export function InputCard({ input, onReply }: Props) {
  const reply = (answer: Reply) => onReply({ ...answer, inputId: input.id });
  const approve = { run: () => reply({ type: 'approve' }), style: 'primary' } as const;
  const deny = { run: () => reply({ type: 'deny' }), style: 'danger' } as const;
  switch (input.type) {
    case 'questions':
      return (
        <Card title="A few questions first" class="asking">
          <Form
            onSend={(fields) =>
              reply({ type: 'answer', answers: input.questions.map((_, index) => fields(`answer${index}`)) })
            }
          >
            {input.questions.map((item, index) => (
              <label key={index}>
                {item.question}
                <input name={`answer${index}`} placeholder={item.default} dir="auto" />
              </label>
            ))}
            <div class="row">
              <button class="primary">Send answers</button>
              <small>An empty answer takes the suggestion.</small>
            </div>
          </Form>
        </Card>
      );
    case 'approval':
      return (
        <Card title="Is this what you want?" class="asking">
          <div class="columns">
            <div class="sheet" tabIndex={0}>
              <Markdown text={input.document} />
            </div>
            <div class="stack">
              {input.assumptions.map((text) => (
                <p key={text}>
                  <strong>Assumed:</strong> {text}
                </p>
              ))}
              {input.gaps.map((text) => (
                <p key={text}>
                  <strong>Not delivered:</strong> {text}
                </p>
              ))}
              <Actions
                actions={{ Approve: approve, Reject: { ...deny, ask: 'Rejecting cancels the job. Go on?' } }}
              />
              <TextForm
                label="Or say what should change"
                button="Ask for changes"
                onSend={(feedback) => reply({ type: 'revise', feedback })}
              />
            </div>
          </div>
        </Card>
      );
    case 'confirmation':
      return (
        <Card title="Allow this?" class="asking">
          {input.calls.map((call, index) => (
            <pre key={index}>{call.preview ?? `${call.name} ${exactJson(call.arguments)}`}</pre>
          ))}
          <Actions actions={{ Allow: approve, Deny: deny }} />
        </Card>
      );
  }
}
