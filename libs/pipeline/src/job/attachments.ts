// What the user attached belongs to the idea, so each agent's first message has it.
import { listNames, type UserEntry } from '@crewline/contracts';
import { addRemarks } from '../gate/remarks.ts';
import { paragraphs, tagged } from '../phases/prompt-parts.ts';
import type { Run } from '../runs/run-state.ts';
import type { BuildChange } from './change.ts';
import { SETUP_LANE } from './lookups.ts';
import type { BuildState } from './state.ts';

const UNSEEN = 'unseen-pictures';

const attachedPictures = ({ brief: { attachments = [] } }: BuildState) =>
  attachments.filter((one) => 'id' in one);

export function attachedDocuments({ brief: { attachments = [] } }: BuildState): string {
  return paragraphs(
    ...attachments.map(
      (one) => 'text' in one && `The user attached ${one.name}:\n${tagged('attachment', one.text)}`,
    ),
  );
}

export function withAttachments(state: BuildState, run: Run, briefing: string): UserEntry {
  if (run.id === SETUP_LANE) return { role: 'user', content: briefing };
  const pictures = attachedPictures(state);
  const content = paragraphs(
    briefing,
    attachedDocuments(state),
    pictures.length > 0 && `The user attached these pictures: ${pictures.map(({ name }) => name).join(', ')}`,
  );
  return { role: 'user', content, ...(pictures.length > 0 && { pictures }) };
}

/** Tells the user once, in the log and in the verdict. */
export function noteUnseenPictures(change: BuildChange, model: string): void {
  const names = attachedPictures(change.state).map(({ name }) => name);
  if (names.length === 0 || change.state.remarks[UNSEEN]) return;
  const message = `${model} cannot see pictures, so it worked without ${listNames(names)}.`;
  addRemarks(change.state, UNSEEN, { assumptions: [message] });
  change.announce(`${message} Describe them in words, or use a model that can see.`, { event: 'warning' });
}
