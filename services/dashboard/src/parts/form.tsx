import type { CrewlineClient } from '@crewline/client';
import type { ComponentChildren } from 'preact';
import { useDraft } from '../data/draft.ts';
import { useAction, type Work } from '../data/use-action.ts';
import { Failure } from './card.tsx';

interface Props {
  /** Until it is sent, a second try under the same name is the same request. */
  draft?: { name: string; clear: () => unknown };
  /** `button` is the value of the button that was pressed. It returns the outcome in words. */
  onSend: (once: CrewlineClient, button: string) => Promise<string>;
  class?: string;
  children: ComponentChildren;
}

/** Sends once at a time, also on Ctrl-Enter. Its draft goes when that works, and otherwise it says why not. */
export function Form({ draft, onSend, class: style = '', children }: Props) {
  const { start, isBusy, failure } = useAction(draft?.name);
  return (
    <form
      class={`stack ${style}`}
      aria-busy={isBusy}
      onKeyDown={(event) => {
        if (event.key !== 'Enter' || !(event.ctrlKey || event.metaKey)) return;
        event.preventDefault();
        event.currentTarget.requestSubmit();
      }}
      onSubmit={(event) => {
        event.preventDefault();
        start(async (once) => {
          const words = await onSend(once, event.submitter?.getAttribute('value') ?? '');
          draft?.clear();
          return words;
        });
      }}
    >
      {children}
      <Failure text={failure} />
    </form>
  );
}

interface TextFormProps {
  /** The name of its draft. */
  name: string;
  label: string;
  button: string;
  onSend: (once: CrewlineClient, text: string) => Promise<string>;
}

export function TextForm({ name, label, button, onSend }: TextFormProps) {
  const draft = useDraft(name, { text: '' });
  return (
    <Form draft={draft} onSend={(once) => onSend(once, draft.values.text)}>
      <label>
        {label}
        <textarea {...draft.field('text')} rows={2} required dir="auto" />
      </label>
      <div class="row">
        <button>{button}</button>
      </div>
    </Form>
  );
}

interface ActionProps {
  run: Work;
  tone?: 'primary' | 'danger' | undefined;
  /** It is put to the user first. */
  ask?: string;
  children: ComponentChildren;
}

/** A button that is busy by itself. Put it in a row, which then also holds its failure. */
export function Action({ run, tone, ask, children }: ActionProps) {
  const { start, isBusy, failure } = useAction();
  return (
    <>
      <button
        type="button"
        class={tone}
        aria-busy={isBusy}
        onClick={() => (!ask || confirm(ask)) && start(run)}
      >
        {children}
      </button>
      <Failure text={failure} />
    </>
  );
}

/** For `then`: the outcome of a request that has nothing more to say. */
export const say = (words: string) => () => words;
