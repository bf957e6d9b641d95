import type { CrewlineClient } from '@crewline/client';
import { isGitUrl, type Job, type JobRequest } from '@crewline/contracts';
import { keptTexts, useDraft } from '../data/draft.ts';
import { useCatalog } from '../data/use-loaded.ts';
import { Form } from '../parts/form.tsx';
import { go } from '../router.ts';
import { Attachments, useAttachments } from './attachments.tsx';
import { AskFirst, JobOptions } from './job-options.tsx';
import { NO_OPTIONS, optionsOf, requestOf } from './job-request.ts';
import {
  ARCHIVE,
  forgetProject,
  pickArchive,
  pickEntries,
  ProjectPicker,
  uploadProject,
} from './project-picker.tsx';

const STARTS = { nothing: 'A new project', folder: 'My folder', repository: 'A git URL', issue: 'An issue' };
const EXAMPLES: Record<string, string> = {
  nothing: 'A pomodoro timer for the browser that remembers how many rounds I did today',
  issue: 'Anything to add to the issue? This may stay empty',
};
const DRAFT = 'new job';
const BLANK = { ...NO_OPTIONS, idea: '', start: 'nothing', repository: '', issue: '' };

async function startOf(values: typeof BLANK, once: CrewlineClient): Promise<JobRequest> {
  const { idea, start } = values;
  if (start === 'folder') return { idea, upload: await uploadProject() };
  if (start === 'issue') {
    const issue = await once.issue(values.issue.trim());
    return {
      idea: `${issue.idea}\n\n${idea}`.trim(),
      repository: { url: issue.repository },
      issue: issue.number,
    };
  }
  if (start !== 'repository') return { idea };
  const [url = '', ref] = values.repository.trim().split('#');
  if (!isGitUrl(url))
    throw new Error('That is not a git URL. Give one such as https://github.com/owner/name.');
  return { idea, repository: { url, ref: ref || undefined } };
}

/** Opens the form, filled in from a job whose repository could not be had. */
export function startAgain(job: Job): void {
  const repository = [job.repository?.url, job.repository?.ref].filter(Boolean).join('#');
  const typed = keptTexts(DRAFT).value.idea;
  const idea = typed && typed !== job.idea ? `${job.idea}\n\n${typed}` : job.idea;
  keptTexts(DRAFT).value = { ...optionsOf(job), idea, start: 'repository', repository };
  go();
}

export function NewJob() {
  const draft = useDraft(DRAFT, BLANK);
  const attachments = useAttachments(draft.name);
  const { start, ask } = draft.values;
  const hasRepository = start === 'repository' || start === 'issue';

  async function post(once: CrewlineClient) {
    const options = requestOf(draft.values, hasRepository);
    const source = await startOf(draft.values, once);
    const job = await once.submit({ ...options, ...source, attachments: await attachments.read() });
    attachments.remove(...attachments.files);
    if (start === 'folder') forgetProject();
    go('jobs', job.id);
    return 'The job has started.';
  }

  function take(dropped: DataTransfer | null): void {
    const items = [...(dropped?.items ?? [])];
    const entries = items.flatMap((item) => item.webkitGetAsEntry() ?? []);
    const files = items.flatMap((item) => item.getAsFile() ?? []);
    const archive = files.length === 1 && ARCHIVE.test(files[0]?.name ?? '');
    if (archive) pickArchive(files);
    // A folder's whole content may be dropped in place of the folder.
    else if (entries.some(({ isDirectory }) => isDirectory)) pickEntries(entries);
    else return void attachments.add(files);
    draft.set({ start: 'folder' });
  }
  const hasFiles = (data: DataTransfer | null) => data?.types.includes('Files');
  return (
    <div
      onDragOver={(event) => hasFiles(event.dataTransfer) && event.preventDefault()}
      onDrop={(event) => hasFiles(event.dataTransfer) && (event.preventDefault(), take(event.dataTransfer))}
      onPaste={({ clipboardData }) => !clipboardData?.types.includes('text/plain') && take(clipboardData)}
    >
      <Form class="card composer" draft={draft} onSend={post}>
        <div class="segments" role="radiogroup" aria-label="Start from">
          {Object.entries(STARTS).map(([name, words]) => (
            <label key={name}>
              <input
                type="radio"
                name="start"
                checked={start === name}
                onChange={() => draft.set({ start: name })}
              />
              {words}
            </label>
          ))}
        </div>
        {start === 'folder' && <ProjectPicker />}
        {hasRepository && <Address kind={start} field={draft.field(start)} />}
        <textarea
          {...draft.field('idea')}
          class="idea"
          aria-labelledby="prompt"
          placeholder={EXAMPLES[start] ?? 'What should change, or what is wrong?'}
          rows={3}
          required={start !== 'issue'}
          dir="auto"
        />
        <Attachments {...attachments} />
        <JobOptions draft={draft} hasRepository={hasRepository} />
        <div class="row apart">
          <AskFirst ask={ask} onChange={(value) => draft.set({ ask: value })} />
          <button class="primary">Start the job</button>
        </div>
      </Form>
    </div>
  );
}

function Address({ kind, field }: { kind: 'repository' | 'issue'; field: object }) {
  const hosts = useCatalog().value?.gitHosts;
  const example = `${hosts?.[0] ?? 'https://github.com'}/owner/name${kind === 'issue' ? '/issues/12' : '#branch'}`;
  return (
    <div class="stack tight">
      <label>
        {kind === 'issue' ? "The issue's address" : "The repository's address"}
        <input {...field} class="mono" placeholder={example} required />
      </label>
      <small>
        {hosts?.length === 0
          ? 'This gateway has no git host yet. Its operator lists them under gitHosts in crewline.yaml.'
          : `On ${hosts?.join(', ') ?? '…'}`}
      </small>
    </div>
  );
}
