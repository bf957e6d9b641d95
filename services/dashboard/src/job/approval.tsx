import type { CrewlineClient } from '@crewline/client';
import { useState } from 'preact/hooks';
import { useDraft } from '../data/draft.ts';
import { Card } from '../parts/card.tsx';
import { Action, Form, say } from '../parts/form.tsx';
import type { Asking } from '../parts/input-card.tsx';
import { Markdown } from '../parts/markdown.tsx';

/** If the job ends first, its retry begins with this text. */
export const approvalNoteName = (jobId: string) => `${jobId} approval`;

/** Nothing that was typed is dropped: it goes with an approval as well as with a request for changes. */
export function Approval({ of, input, onReply }: Asking<'approval'>) {
  const inputId = input.id;
  const draft = useDraft(`${of} ${inputId}`, { document: input.document });
  const note = useDraft(approvalNoteName(of), { feedback: '' });
  const { document, feedback } = { ...draft.values, ...note.values };
  const [isEdited, hasFeedback] = [document !== input.document, feedback.trim() !== ''];
  const [isEditing, setEditing] = useState(isEdited);

  async function send(once: CrewlineClient, button: string) {
    if (button === 'approve' || (!button && !hasFeedback)) {
      if (hasFeedback) await once.steer(of, feedback);
      await onReply(once, { inputId, type: 'approve', document: isEdited ? document : undefined });
      return isEdited ? 'Your version was approved.' : 'Approved.';
    }
    const edits = isEdited ? `\n\nStart from my edited version:\n\n${document}` : '';
    await onReply(once, { inputId, type: 'revise', feedback: feedback + edits });
    return 'It goes back for changes.';
  }
  return (
    <Card
      title="Is this what you want?"
      class="asking"
      aside={<button onClick={() => setEditing(!isEditing)}>{isEditing ? 'Preview' : 'Edit'}</button>}
    >
      <Form
        draft={{ name: draft.name, clear: () => [draft, note].forEach(({ clear }) => clear()) }}
        onSend={send}
        class="columns"
      >
        {isEditing ? (
          <textarea
            {...draft.field('document')}
            class="sheet mono"
            aria-label="The document"
            rows={18}
            dir="auto"
          />
        ) : (
          <div class="sheet" role="group" aria-label="The document" tabIndex={0}>
            <Markdown text={document} />
          </div>
        )}
        <div class="stack">
          <Remarks name="Assumed" texts={input.assumptions} />
          <Remarks name="Not delivered" texts={input.gaps} />
          <label>
            What should change?
            <textarea {...note.field('feedback')} rows={3} dir="auto" />
          </label>
          <div class="row">
            {hasFeedback && (
              <button class="primary" value="revise">
                Ask for changes
              </button>
            )}
            <button class={hasFeedback ? undefined : 'primary'} value="approve">
              {hasFeedback ? 'Approve with this note' : isEdited ? 'Approve my version' : 'Approve'}
            </button>
            <Action
              tone="danger"
              ask="Rejecting cancels the job. Go on?"
              run={(once) => onReply(once, { inputId, type: 'deny' }).then(say('The job was cancelled.'))}
            >
              Reject
            </Action>
          </div>
        </div>
      </Form>
    </Card>
  );
}

function Remarks({ name, texts }: { name: string; texts: string[] }) {
  return texts.map((text) => (
    <p key={text}>
      <strong>{name}:</strong> {text}
    </p>
  ));
}
