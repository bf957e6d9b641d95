import type { CrewlineClient } from '@crewline/client';
import type { Conversation } from '@crewline/contracts';
import { useDraft } from '../data/draft.ts';
import { Action, Form, say } from '../parts/form.tsx';

export function Settings({ conversation: { id, model, system } }: { conversation: Conversation }) {
  const draft = useDraft(`${id} settings`, { model: model ?? '', system });
  function save({ conversations }: CrewlineClient) {
    const [newModel, newSystem] = [draft.values.model.trim() || null, draft.values.system];
    const change = {
      model: newModel === model ? undefined : newModel,
      system: newSystem === system ? undefined : newSystem,
    };
    return conversations.change(id, change).then(say('Saved.'));
  }
  const history = (change: 'compact' | 'reset', words: string) => (once: CrewlineClient) =>
    once.conversations.change(id, { history: change }).then(say(words));
  return (
    <div class="narrow card stack">
      <Form draft={draft} onSend={save}>
        <label>
          Model
          <input {...draft.field('model')} class="mono" placeholder="The default model" />
        </label>
        <label>
          System prompt
          <textarea {...draft.field('system')} rows={8} dir="auto" />
        </label>
        <div class="row">
          <button class="primary">Save</button>
        </div>
      </Form>
      <div class="row">
        <Action run={history('compact', 'The history is being compacted.')}>Compact the history</Action>
        <Action
          run={history('reset', 'The history was reset.')}
          ask="The agent will forget all that was said. Go on?"
        >
          Reset the history
        </Action>
      </div>
    </div>
  );
}
