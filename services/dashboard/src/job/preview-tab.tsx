import { oneLine } from '@crewline/contracts';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { keptTexts } from '../data/draft.ts';
import { client } from '../data/session.ts';
import { useLoaded } from '../data/use-loaded.ts';
import { Await, Card } from '../parts/card.tsx';
import { LIMITS } from '../preview/notices.ts';
import type { ResultFile } from './file-view.tsx';

const SAVED_CHARACTERS = 1_000_000;

/** The web page to open first, from the project's root: the shallowest index.html, or else any page. */
export function entryPage(files: ResultFile[]): string | undefined {
  const pages = files
    .flatMap(({ path }) => /^code\/(.+\.html?)$/is.exec(path)?.[1] ?? [])
    .sort((a, b) => a.split('/').length - b.split('/').length);
  return pages.find((path) => /(^|\/)index\.html?$/i.test(path)) ?? pages[0];
}

export function PreviewTab({ jobId, page, site }: { jobId: string; page: string; site: string | null }) {
  const [round, setRound] = useState(Date.now);
  const preview = useLoaded([jobId, 'preview', site, round], () => client.preview(jobId), { isFixed: true });
  function startAfresh(): void {
    keptTexts(`${jobId} preview`).value = {};
    setRound(round + 1);
  }
  return (
    <Card
      title={site ? `${site}/${page}, as built` : page}
      aside={<button onClick={startAfresh}>Start afresh</button>}
    >
      <Await loaded={preview}>
        {({ url }) => (
          <Frame key={url} jobId={jobId} address={url + page.split('/').map(encodeURIComponent).join('/')} />
        )}
      </Await>
      <small>
        This frame gets the project's own files and nothing else. It has no server, internet, IndexedDB,
        workers or downloads, and a router that goes by the address's path finds no page. For those, download
        the app.
      </small>
    </Card>
  );
}

/** What the page saves is kept here, so that it outlasts a look at another tab. */
function Frame({ jobId, address }: { jobId: string; address: string }) {
  const frame = useRef<HTMLIFrameElement>(null);
  const kept = keptTexts(`${jobId} preview`);
  const name = useMemo(() => kept.value.saved, []);
  const [notices, setNotices] = useState<Record<string, string>>({});
  useLayoutEffect(() => {
    function hear({ source, data }: MessageEvent<Record<string, unknown> | null>): void {
      if (source !== frame.current?.contentWindow) return;
      const { saved, limit, detail } = data ?? {};
      if (typeof saved === 'string' && saved.length < SAVED_CHARACTERS) kept.value = { saved };
      const words = Object.entries(LIMITS).find(([known]) => known === limit)?.[1];
      const more = typeof detail === 'string' && detail ? `: ${oneLine(detail, 200)}` : '.';
      if (words)
        setNotices((earlier) => (words in earlier ? earlier : { ...earlier, [words]: words + more }));
    }
    addEventListener('message', hear);
    return () => removeEventListener('message', hear);
  }, []);
  return (
    <>
      <div class="stack tight" role="status">
        {Object.values(notices).map((text) => (
          <p key={text} class="notice" data-tone="warn">
            {text}
          </p>
        ))}
      </div>
      <iframe
        ref={frame}
        name={name}
        title="The generated app"
        sandbox="allow-scripts allow-forms allow-modals"
        src={address}
      />
    </>
  );
}
