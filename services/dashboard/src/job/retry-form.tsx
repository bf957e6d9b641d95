import type { CrewlineClient } from '@crewline/client';
import { isFinal, type Job } from '@crewline/contracts';
import { keptTexts, useDraft } from '../data/draft.ts';
import { Form } from '../parts/form.tsx';
import { go } from '../router.ts';
import { Budget, Commands } from '../start/job-options.tsx';
import { budgetOf, given, optionsOf } from '../start/job-request.ts';
import { approvalNoteName } from './approval.tsx';

export function RetryForm({ job }: { job: Job }) {
  const { id, phases, phase } = job;
  const earlier = optionsOf(job);
  const { feedback = '' } = keptTexts(approvalNoteName(id)).value;
  const draft = useDraft(`${id} retry`, { ...earlier, feedback, fromPhase: '' });
  const { values, field } = draft;
  const isOpen = !isFinal(job.status);

  async function retry(once: CrewlineClient) {
    const changed = (name: 'check' | 'setup' | 'test') =>
      values[name] === earlier[name] ? undefined : (given(values[name]) ?? null);
    const request = {
      feedback: given(values.feedback),
      check: changed('check'),
      setup: changed('setup'),
      test: changed('test'),
      fromPhase: given(values.fromPhase),
      budget: budgetOf(values),
      deliver: values.deliver ? undefined : null,
    };
    if (isOpen) await once.cancel(id);
    go('jobs', (await once.retry(id, request)).id);
    return 'The retry has started.';
  }
  return (
    <Form draft={draft} onSend={retry}>
      <div class="pair">
        <label>
          Anything that the next try should know?
          <textarea {...field('feedback')} rows={1} dir="auto" />
        </label>
        <button class={job.status === 'failed' || job.status === 'cancelled' ? 'primary' : undefined}>
          {isOpen ? 'Cancel it and retry' : 'Retry'}
        </button>
      </div>
      <details open={job.reason?.code === 'setup_failed'}>
        <summary>Change the commands, the budget or where it starts</summary>
        <div class="options">
          <Commands draft={draft} />
          <Budget draft={draft} />
          <label>
            Start from
            <select {...field('fromPhase')}>
              <option value="">Where it stopped</option>
              {phases.slice(0, phases.indexOf(phase) + 1).map((name) => (
                <option key={name}>{name}</option>
              ))}
            </select>
          </label>
          {job.deliver && (
            <label>
              When it is done
              <select {...field('deliver')}>
                <option value={job.deliver.type}>Deliver it as before</option>
                <option value="">Keep it here</option>
              </select>
            </label>
          )}
        </div>
      </details>
    </Form>
  );
}
