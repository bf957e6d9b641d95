import { useEffect, useRef } from 'preact/hooks';
import { changeKey, useIsLockedOut } from './data/session.ts';
import { useShared } from './data/shared.ts';
import { outage, useCatalog, useWaitingJobs } from './data/use-loaded.ts';
import { ConversationPage } from './pages/conversation-page.tsx';
import { ConversationsPage } from './pages/conversations-page.tsx';
import { FleetPage } from './pages/fleet-page.tsx';
import { JobPage } from './pages/job-page.tsx';
import { JobsPage } from './pages/jobs-page.tsx';
import { KeyPage } from './pages/key-page.tsx';
import { SpendPage } from './pages/spend-page.tsx';
import { Failure } from './parts/card.tsx';
import { Links } from './parts/links.tsx';
import { Outcome } from './parts/outcome.tsx';
import { link, title, usePlace } from './router.ts';

const SECTIONS = { jobs: 'Jobs', conversations: 'Conversations', fleet: 'Fleet', spend: 'Spend' };

export function App() {
  const [section = 'jobs', id, ...rest] = usePlace();
  const isLockedOut = useIsLockedOut();
  const main = useRef<HTMLElement>(null);
  useEffect(() => {
    scrollTo(0, 0);
    main.current?.focus({ preventScroll: true });
  }, [section, id]);

  function page() {
    if (isLockedOut) return <KeyPage />;
    if (section === 'fleet') return <FleetPage />;
    if (section === 'spend') return <SpendPage />;
    if (section === 'conversations')
      return id ? <ConversationPage key={id} id={id} place={rest} /> : <ConversationsPage />;
    if (section === 'jobs' && id) return <JobPage key={id} id={id} place={rest} />;
    return <JobsPage />;
  }
  return (
    <>
      <header class="top">
        <a class="brand" href={link()}>
          <img src="/icon.svg" alt="" width="28" height="28" />
          Crewline
        </a>
        <Links label="Sections" names={SECTIONS} current={section} href={link} />
        {isLockedOut ? <Title /> : <SignedIn />}
      </header>
      <main ref={main} tabIndex={-1}>
        <Failure text={useShared(outage)} />
        {page()}
        <Outcome />
      </main>
    </>
  );
}

function SignedIn() {
  const caller = useCatalog().value?.caller;
  const waiting = useWaitingJobs().filter(({ status }) => status === 'input_required').length;
  return (
    <div class="row">
      <Title before={waiting > 0 ? `(${waiting} waiting) ` : ''} />
      {caller && <small>Signed in as {caller}</small>}
      <button onClick={() => changeKey(null)}>Forget key</button>
    </div>
  );
}

function Title({ before = '' }: { before?: string }) {
  const words = useShared(title);
  useEffect(() => {
    document.title = `${before}${words} · Crewline`;
  }, [before, words]);
  return null;
}
