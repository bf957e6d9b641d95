import type { CrewlineClient } from '@crewline/client';
import { plural, type Job } from '@crewline/contracts';
import { useDraft } from '../data/draft.ts';
import { Card } from '../parts/card.tsx';
import { Form } from '../parts/form.tsx';
import { useComments } from '../review/comments.ts';
import { go } from '../router.ts';
import { Attachments, useAttachments } from './attachments.tsx';
import { AskFirst, JobOptions } from './job-options.tsx';
import { optionsOf, requestOf } from './job-request.ts';

/** It shares its draft with the steering note, which is then still there when the job has ended. */
export const noteName = ({ id }: Job) => `${id} note`;

/** The gateway would put these back without a word. */
function requireKept({ options: before }: Job, now: ReturnType<typeof requestOf>): void {
  const isEmptied = (['check', 'setup', 'test'] as const).some((name) => before[name] && !now[name]);
  if (isEmptied || before.protect.some((pattern) => !now.protect.includes(pattern)))
    throw new Error(
      "A follow-up keeps its parent's commands and protected files, and can only add to them. To drop a command, retry the job.",
    );
}

export function FollowUp({ job }: { job: Job }) {
  const draft = useDraft(noteName(job), { ...optionsOf(job), text: '' });
  const attachments = useAttachments(draft.name);
  const comments = useComments(job.id);
  const hasRepository = job.repository !== null;

  async function post(once: CrewlineClient) {
    const idea = [draft.values.text.trim(), comments.asRequest()].filter(Boolean).join('\n\n');
    const options = requestOf(draft.values, hasRepository);
    requireKept(job, options);
    options.deliver &&= { ...job.deliver, ...options.deliver };
    const { id } = await once.submit({
      ...options,
      idea,
      parent: job.id,
      attachments: await attachments.read(),
    });
    comments.clear();
    attachments.remove(...attachments.files);
    go('jobs', id);
    return 'The follow-up has started.';
  }
  return (
    <Card title="Follow up">
      <Form draft={draft} onSend={post}>
        <label>
          What should change next?
          <textarea {...draft.field('text')} rows={2} required={comments.count === 0} dir="auto" />
        </label>
        <Attachments {...attachments} />
        <JobOptions draft={draft} hasRepository={hasRepository} />
        <div class="row apart">
          <AskFirst ask={draft.values.ask} onChange={(ask) => draft.set({ ask })} />
          <button class={comments.count > 0 ? 'primary' : undefined}>
            {comments.count > 0 ? `Follow up on ${plural(comments.count, 'comment')}` : 'Start a follow-up'}
          </button>
        </div>
      </Form>
    </Card>
  );
}
