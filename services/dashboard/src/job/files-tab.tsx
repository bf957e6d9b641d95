import { plural } from '@crewline/contracts';
import { useState } from 'preact/hooks';
import { Empty } from '../parts/card.tsx';
import { Links } from '../parts/links.tsx';
import { link } from '../router.ts';
import { FileView, type ResultFile } from './file-view.tsx';

interface Props {
  jobId: string;
  version: string;
  files: ResultFile[];
  chosen: string | undefined;
}

const MAX_LISTED = 300;
const FINDER_FROM = 15;

export function DocumentsTab({ files, ...props }: Props) {
  const documents = files.filter(({ path }) => /^reports\/[^/]+\.md$/.test(path));
  const title = (path: string) =>
    path
      .replace(/^reports\/(\d+_)?|\.md$/g, '')
      .replaceAll('_', ' ')
      .replace(/^prd$|^./, (start) => start.toUpperCase());
  return <FileBrowser {...props} tab="documents" files={documents} title={title} />;
}

export function FilesTab({ files, ...props }: Props) {
  const isCode = ({ path }: ResultFile) => Number(path.startsWith('code/'));
  const codeFirst = files.toSorted((a, b) => isCode(b) - isCode(a));
  return <FileBrowser {...props} tab="files" files={codeFirst} title={String} />;
}

function FileBrowser(props: Props & { tab: string; title: (path: string) => string }) {
  const { jobId, version, files, chosen, tab, title } = props;
  const [search, setSearch] = useState('');
  const file = files.find(({ path }) => path === chosen) ?? files[0];
  if (!file) return <Empty>There are no {tab} yet.</Empty>;
  const found = files.filter(({ path }) => path.toLowerCase().includes(search.toLowerCase()));
  return (
    <div class="columns browser">
      <div class="stack">
        {files.length >= FINDER_FROM && (
          <input
            type="search"
            aria-label="Find a file"
            placeholder="Find a file"
            onInput={(event) => setSearch(event.currentTarget.value)}
          />
        )}
        <Links
          label={`The job's ${tab}`}
          class={`file-list ${tab}`}
          names={Object.fromEntries(found.slice(0, MAX_LISTED).map(({ path }) => [path, title(path)]))}
          current={file.path}
          href={(path) => link('jobs', jobId, tab, path)}
        />
        {found.length > MAX_LISTED && (
          <small>Search to reach the other {plural(found.length - MAX_LISTED, 'file')}.</small>
        )}
      </div>
      <FileView key={file.path} jobId={jobId} file={file} version={version} />
    </div>
  );
}
