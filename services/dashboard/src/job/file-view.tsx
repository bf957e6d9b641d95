import { decodeText, describeSize, type ResultFiles } from '@crewline/contracts';
import { useEffect, useMemo } from 'preact/hooks';
import { saveFile } from '../data/save-file.ts';
import { client } from '../data/session.ts';
import { useLoaded } from '../data/use-loaded.ts';
import { Await, Card, Empty } from '../parts/card.tsx';
import { Action, say } from '../parts/form.tsx';
import { Markdown } from '../parts/markdown.tsx';
import { CodeView } from '../review/code-view.tsx';

export type ResultFile = ResultFiles['items'][number];

interface Props {
  jobId: string;
  file: ResultFile;
  /** Changes whenever the file may have. */
  version?: string;
}

const MAX_TEXT_BYTES = 1_000_000;
const MAX_PICTURE_BYTES = 20_000_000;

export function FileView(props: Props) {
  const { path, size } = props.file;
  const isPicture = /\.(png|jpe?g|gif|webp|ico)$/i.test(path);
  const save = () =>
    saveFile(client.file(props.jobId, path), path.slice(path.lastIndexOf('/') + 1)).then(
      say('The file was saved.'),
    );
  function content() {
    if (size > (isPicture ? MAX_PICTURE_BYTES : MAX_TEXT_BYTES))
      return <Empty>At {describeSize(size)} this file is too large to show. Save it instead.</Empty>;
    return isPicture ? <Picture {...props} alt={path} /> : <Text {...props} />;
  }
  return (
    <Card
      title={path}
      aside={
        <div class="row">
          <Action run={save}>Save ({describeSize(size)})</Action>
        </div>
      }
    >
      {content()}
    </Card>
  );
}

function Text({ jobId, file: { path, size }, version }: Props) {
  async function load() {
    const text = decodeText(new Uint8Array(await (await client.file(jobId, path)).arrayBuffer()));
    return text === null || path.endsWith('.md')
      ? text
      : (await import('../review/code-lines.ts')).sourceLines(path, text);
  }
  return (
    <Await loaded={useLoaded([jobId, 'file', path, size, version], load, { isFixed: true, keepsLast: true })}>
      {(content) => {
        if (content === null)
          return <Empty>This file is not text in UTF-8 or UTF-16. Save it instead.</Empty>;
        return typeof content === 'string' ? <Markdown text={content} /> : <CodeView lines={content} />;
      }}
    </Await>
  );
}

export function Picture({ jobId, file: { path, size }, version, alt }: Props & { alt: string }) {
  const loaded = useLoaded(
    [jobId, 'picture', path, size, version],
    async () => (await client.file(jobId, path)).blob(),
    { isFixed: true, keepsLast: true },
  );
  const url = useMemo(() => loaded.value && URL.createObjectURL(loaded.value), [loaded.value]);
  useEffect(() => () => url && URL.revokeObjectURL(url), [url]);
  return <Await loaded={loaded}>{() => <img class="picture" src={url} alt={alt} />}</Await>;
}
