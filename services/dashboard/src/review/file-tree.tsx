import { anchorOf, Counts, type FileChange } from './file-diff.tsx';

function show(path: string): void {
  const section = document.getElementById(anchorOf(path));
  section?.scrollIntoView();
  section?.focus({ preventScroll: true });
}

/** `changes` all lie under `folder`. */
export function FileTree({ changes, folder = '' }: { changes: FileChange[]; folder?: string }) {
  const entries = new Map<string, FileChange[]>();
  for (const change of changes) {
    const name = /^[^/]*\/?/.exec(change.path.slice(folder.length))?.[0] ?? '';
    if (!entries.get(name)?.push(change)) entries.set(name, [change]);
  }
  return (
    <ul>
      {[...entries].map(([name, inside]) => (
        <li key={name}>
          {name.endsWith('/') ? (
            <details open>
              <summary>{name}</summary>
              <FileTree changes={inside} folder={folder + name} />
            </details>
          ) : (
            inside.map((change) => (
              <button key={name} title={change.path} onClick={() => show(change.path)}>
                <span>{name}</span> <Counts {...change} />
              </button>
            ))
          )}
        </li>
      ))}
    </ul>
  );
}
