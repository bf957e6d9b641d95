import type { CrewlineClient } from '@crewline/client';

/** The commands that `crewline chat` has are carried out, and never sent to the model. Returns the outcome. */
export async function sendMessage(
  { conversations }: CrewlineClient,
  id: string,
  text: string,
): Promise<string> {
  const [, name, argument = ''] =
    /^\/(undo|compact|reset|model|system|budget|help)(?:\s+(.*))?$/s.exec(text.trim()) ?? [];
  if (!name) await conversations.say(id, text);
  else if (name === 'undo') await conversations.undo(id, { wait: 0 });
  else if (name === 'compact' || name === 'reset') await conversations.change(id, { history: name });
  else if ((name === 'model' || name === 'system') && argument)
    await conversations.change(id, { [name]: argument });
  else throw new Error('The commands here are /undo, /compact, /reset, /model NAME and /system TEXT.');
  return name ? `/${name} was sent.` : '';
}
