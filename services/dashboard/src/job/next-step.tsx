// The top of a job's page: what happened, the output that matters, and what moves it on.
import type { CrewlineClient } from '@crewline/client';
import { isFinal, type Job, type Reply } from '@crewline/contracts';
import { toneOf, verdictOf } from '../parts/badge.tsx';
import { Output } from '../parts/card.tsx';
import { Confirmation, Questions } from '../parts/input-card.tsx';
import { ResumeForm } from '../parts/resume-form.tsx';
import { CheckList } from '../review/check-list.tsx';
import { link } from '../router.ts';
import { startAgain } from '../start/new-job.tsx';
import { Approval } from './approval.tsx';
import { RetryForm } from './retry-form.tsx';
import { DeliveryActions } from './delivery-actions.tsx';

const SHOWN_FAILURES = 3;
/** These pauses may need other commands, which only a new try can have. */
const NEEDS_RETRY = ['setup_failed', 'repository_unavailable', 'delivery_refused'];

export function NextStep({ job }: { job: Job }) {
  const { id, input, reason } = job;
  const asking = {
    of: id,
    key: input?.id,
    onReply: (once: CrewlineClient, reply: Reply) => once.reply(id, reply),
  };
  return (
    <>
      {(reason ?? isFinal(job.status)) && <Situation job={job} />}
      {input?.type === 'approval' && <Approval {...asking} input={input} />}
      {input?.type === 'questions' && <Questions {...asking} input={input} />}
      {input?.type === 'confirmation' && <Confirmation {...asking} input={input} />}
    </>
  );
}

function Situation({ job }: { job: Job }) {
  const { id, status, reason, verification, tasks } = job;
  const verdict = verdictOf(job);
  const [headline, ...rest] = (reason?.message ?? verification.summary ?? '').split('\n');
  const ofTasks = tasks.flatMap((task) => (task.status === 'failed' && task.checkResult) || []);
  const notPassed = verification.checks.filter(
    (check) => check.status === 'failed' || check.status === 'not_checked',
  );
  const failures =
    isFinal(status) && verdict !== 'verified' ? (notPassed.length > 0 ? notPassed : ofTasks) : [];
  const hasBadAddress = reason?.code === 'bad_repository' || reason?.code === 'repository_unavailable';
  const isWaiting = !isFinal(status) && status !== 'paused';
  const mayRetry = isFinal(status) ? verdict !== 'verified' : NEEDS_RETRY.includes(reason?.code ?? '');
  return (
    <section
      class="situation stack"
      data-tone={isWaiting ? 'warn' : toneOf(verdict)}
      aria-label="What happened"
    >
      <p role="status">
        <strong dir="auto">{headline}</strong> {reason && <code>{reason.code}</code>}
      </p>
      {failures.length > 0 ? (
        <CheckList checks={failures.slice(0, SHOWN_FAILURES)} />
      ) : (
        <Output text={rest.join('\n')} />
      )}
      {isWaiting && (
        <p>
          It goes on by itself once that has changed. <a href={link('fleet')}>See the fleet</a>
        </p>
      )}
      {status === 'paused' && <ResumeForm of={job} onResume={(once, budget) => once.resume(id, budget)} />}
      {status === 'succeeded' && <DeliveryActions job={job} />}
      {hasBadAddress && (
        <div class="row">
          <button class="primary" onClick={() => startAgain(job)}>
            Change the address
          </button>
        </div>
      )}
      {mayRetry && <RetryForm job={job} />}
    </section>
  );
}
