import type { CrewlineClient } from '@crewline/client';
import { describeUsage, type Conversation, type Reply } from '@crewline/contracts';
import { Dialogue } from '../conversation/dialogue.tsx';
import { sendMessage } from '../conversation/send-message.ts';
import { Settings } from '../conversation/settings.tsx';
import { client } from '../data/session.ts';
import { useFollowed } from '../data/use-followed.ts';
import { LogCard } from '../log/log-card.tsx';
import { Badge } from '../parts/badge.tsx';
import { Await } from '../parts/card.tsx';
import { Action, say, TextForm } from '../parts/form.tsx';
import { Confirmation, Questions } from '../parts/input-card.tsx';
import { Links } from '../parts/links.tsx';
import { ResumeForm } from '../parts/resume-form.tsx';
import { go, link, useTitle } from '../router.ts';

const TABS = { dialogue: 'Dialogue', settings: 'Settings', log: 'Message log' };
const { conversations } = client;

interface Props {
  conversation: Conversation;
}

export function ConversationPage({ id, place: [tab = 'dialogue'] }: { id: string; place: string[] }) {
  const { loaded, log } = useFollowed(id, () => conversations.get(id));
  useTitle(`${loaded.value?.input ? 'Needs you: ' : ''}${loaded.value?.title || 'Conversation'}`);
  return (
    <Await loaded={loaded}>
      {(conversation) => (
        <>
          <Header conversation={conversation} />
          <Links
            label="Views of the conversation"
            class="tabs"
            names={TABS}
            current={tab}
            href={(name) => link('conversations', id, name)}
          />
          {tab !== 'dialogue' && <NextStep conversation={conversation} />}
          {tab === 'log' && <LogCard log={log} />}
          {tab === 'settings' && <Settings conversation={conversation} />}
          {tab === 'dialogue' && (
            <div class="narrow stack">
              <Dialogue log={log} />
              <NextStep conversation={conversation} />
              <TextForm
                name={`${id} message`}
                label="Your message"
                button="Send"
                onSend={(once, text) => sendMessage(once, id, text)}
              />
            </div>
          )}
        </>
      )}
    </Await>
  );
}

function NextStep({ conversation }: Props) {
  const { id, reason, input, status } = conversation;
  const asking = {
    of: id,
    key: input?.id,
    onReply: (once: CrewlineClient, reply: Reply) => once.conversations.reply(id, reply),
  };
  return (
    <>
      {reason && (
        <section
          class="situation stack"
          data-tone={status === 'idle' ? 'bad' : 'warn'}
          aria-label="What happened"
        >
          <p role="status">
            {reason.message} <code>{reason.code}</code>
          </p>
          {status === 'paused' && (
            <ResumeForm
              of={conversation}
              onResume={(once, budget) => once.conversations.resume(id, budget)}
            />
          )}
        </section>
      )}
      {input?.type === 'questions' && <Questions {...asking} input={input} />}
      {input?.type === 'confirmation' && <Confirmation {...asking} input={input} />}
    </>
  );
}

function Header({ conversation: { id, title, agent, status, usage, folderTitle } }: Props) {
  const kept = folderTitle ? ` Its changes to ${folderTitle} can then never be undone.` : '';
  async function remove() {
    await client.remove(id);
    go('conversations');
    return 'The conversation was deleted.';
  }
  return (
    <header class="job-header">
      <div class="stack">
        <h1 dir="auto">{title || `A conversation with ${agent}`}</h1>
        <div class="row">
          <span role="status">
            <Badge status={status} />
          </span>
          {folderTitle && (
            <small>
              In the folder <code>{folderTitle}</code>
            </small>
          )}
          <small>{describeUsage(usage)}</small>
          <small class="mono">{id}</small>
        </div>
      </div>
      <div class="row">
        {status !== 'idle' && (
          <Action run={() => conversations.cancel(id).then(say('Stopped.'))}>Stop</Action>
        )}
        {folderTitle && (
          <Action
            ask={`Take back all that this conversation did to ${folderTitle}?`}
            run={(once) => sendMessage(once, id, '/undo').then(say('The changes are being taken back.'))}
          >
            Undo
          </Action>
        )}
        <Action tone="danger" ask={`Delete this conversation?${kept}`} run={remove}>
          Delete
        </Action>
      </div>
    </header>
  );
}
