import type { CrewlineClient } from '@crewline/client';
import { plural, type Catalog, type Conversation } from '@crewline/contracts';
import { useDraft } from '../data/draft.ts';
import { client } from '../data/session.ts';
import { useCatalog } from '../data/use-loaded.ts';
import { Badge } from '../parts/badge.tsx';
import { Await, Card } from '../parts/card.tsx';
import { Form } from '../parts/form.tsx';
import { PagedList } from '../parts/paged-list.tsx';
import { dateAndTime } from '../parts/wording.ts';
import { go, link, useTitle } from '../router.ts';

export function ConversationsPage() {
  useTitle('Conversations');
  return (
    <div class="narrow stack wide">
      <div class="hero">
        <h1 id="prompt">What would you like to ask?</h1>
        <p>A conversation is kept, and can go on here, in a terminal or over HTTP.</p>
      </div>
      <Await loaded={useCatalog()}>{(names) => <Composer {...names} />}</Await>
      <Card title="Conversations">
        <PagedList
          subject={['conversations']}
          load={(query) => client.conversations.list(query)}
          empty="No conversations yet."
        >
          {(items) => items.map((item) => <Row key={item.id} {...item} />)}
        </PagedList>
      </Card>
    </div>
  );
}

function Row({ id, title, agent, folderTitle, updatedAt, usage, status }: Conversation) {
  const facts = [dateAndTime(updatedAt), agent, folderTitle, plural(usage.totalTokens, 'token')];
  return (
    <li>
      <a href={link('conversations', id)}>
        <span>
          <strong dir="auto">{title || 'Nothing said yet'}</strong>
          <small>{facts.filter(Boolean).join(' · ')}</small>
        </span>
        <Badge status={status} />
      </a>
    </li>
  );
}

function Composer({ agents, folders }: Catalog) {
  const usable = agents.filter(({ needsFolder }) => !needsFolder || folders.length > 0);
  const draft = useDraft('new conversation', {
    text: '',
    agent: usable[0]?.name ?? '',
    folder: folders[0] ?? '',
  });
  const { text, agent, folder } = draft.values;
  const needsFolder = usable.some((one) => one.name === agent && one.needsFolder);
  const options = (names: string[]) => names.map((name) => <option key={name}>{name}</option>);
  async function start({ conversations }: CrewlineClient) {
    go(
      'conversations',
      (await conversations.start({ text, agent, folder: needsFolder ? folder : undefined })).id,
    );
    return '';
  }
  return (
    <Form class="card composer" draft={draft} onSend={start}>
      <textarea {...draft.field('text')} class="idea" aria-labelledby="prompt" rows={3} required dir="auto" />
      <div class="row apart">
        <div class="row">
          <select {...draft.field('agent')} aria-label="Agent">
            {options(usable.map(({ name }) => name))}
          </select>
          {needsFolder && (
            <select {...draft.field('folder')} aria-label="Folder">
              {options(folders)}
            </select>
          )}
        </div>
        <button class="primary">Start the conversation</button>
      </div>
    </Form>
  );
}
