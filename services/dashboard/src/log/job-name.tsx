import { isConversationId, oneLine } from '@crewline/contracts';
import { client } from '../data/session.ts';
import { useLoaded } from '../data/use-loaded.ts';
import { link } from '../router.ts';

export const pageOf = (id: string) => link(isConversationId(id) ? 'conversations' : 'jobs', id);

/** The end of its id tells two jobs with one idea apart. */
export function JobName({ id }: { id: string }) {
  const load = async () =>
    isConversationId(id) ? (await client.conversations.get(id)).title : (await client.job(id)).idea;
  const { value = '' } = useLoaded(['name', id], async () => oneLine(await load(), 60), { isFixed: true });
  return (
    <span class="job-name" dir="auto">
      <span class="mono">{id.slice(-4)}</span> {value}
    </span>
  );
}
