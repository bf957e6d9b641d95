import { describeLeftOut, describeSize, errorMessage, plural } from '@crewline/contracts';
import { client } from '../data/session.ts';
import { Shared, useShared } from '../data/shared.ts';
import { Failure } from '../parts/card.tsx';
import { FileButton } from './attachments.tsx';
import type * as Packing from './pack-project.ts';
import type { PickedFile } from './picked-files.ts';

type Picked =
  | { stage: 'none'; failure?: string }
  | { stage: 'reading'; name: string }
  | ({ stage: 'packed'; upload?: string } & Packing.PackedProject);

export const ARCHIVE = /\.(zip|tar|tgz|tar\.gz)$/i;

const picked = new Shared<Picked>({ stage: 'none' });

/** Nothing leaves the browser until the job is started. */
function pickProject(name: string, read: (packing: typeof Packing) => Promise<PickedFile[]>): void {
  const reading = (picked.value = { stage: 'reading' as const, name });
  void import('./pack-project.ts')
    .then(async (packing): Promise<Picked> => ({
      stage: 'packed',
      ...(await packing.packProject(name, await read(packing))),
    }))
    .catch((error: unknown): Picked => ({ stage: 'none', failure: errorMessage(error) }))
    .then((result) => picked.value === reading && (picked.value = result));
}

/** Returns the upload's id. A second try of the same job takes the same one. */
export async function uploadProject(): Promise<string> {
  const project = picked.value;
  if (project.stage === 'reading') throw new Error(`${project.name} is still being read.`);
  if (project.stage === 'none') throw new Error('Choose a folder or an archive first.');
  return (project.upload ??= await client.upload(project.archive));
}

export function forgetProject(): void {
  picked.value = { stage: 'none' };
}

function pickFolder(files: File[]): void {
  const name = files[0]?.webkitRelativePath.split('/')[0];
  if (name)
    pickProject(name, async () => files.map((file) => ({ path: file.webkitRelativePath, content: file })));
}

export function pickEntries(entries: FileSystemEntry[]): void {
  const name = entries.length === 1 ? (entries[0]?.name ?? '') : 'The dropped files';
  pickProject(name, async ({ filesUnder }) =>
    (await Promise.all(entries.map((entry) => filesUnder(entry)))).flat(),
  );
}

export function pickArchive([file]: File[]): void {
  if (file) pickProject(file.name, ({ filesIn }) => filesIn(file));
}

export function ProjectPicker() {
  const project = useShared(picked);
  return (
    <div class="drop stack">
      <div class="row">
        <FileButton isFolder onPick={pickFolder}>
          Choose a folder
        </FileButton>
        <FileButton accept=".zip,.tar,.tgz,.gz" onPick={pickArchive}>
          Choose an archive
        </FileButton>
        <small>or drop one here. Credentials and ignored files stay on your machine.</small>
      </div>
      <div role="status" class="stack tight">
        {project.stage === 'reading' && <p>Reading {project.name}…</p>}
        {project.stage === 'packed' && (
          <>
            <p>
              <strong>{project.name}</strong>: {plural(project.files, 'file')},{' '}
              {describeSize(project.archive.size)}
            </p>
            {describeLeftOut(project.leftOut, 10).map((line) => (
              <small key={line}>Not sent: {line}</small>
            ))}
          </>
        )}
      </div>
      <Failure text={project.stage === 'none' ? project.failure : undefined} />
    </div>
  );
}
