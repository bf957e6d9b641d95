import { oneLine } from '@crewline/contracts';
import { useDraft } from '../data/draft.ts';

export interface Spot {
  path: string;
  /** In the result, or for a removed line in the version before. */
  line: number;
  isRemoved: boolean;
  code: string;
}

export const nameOf = ({ path, line, isRemoved, code }: Spot) =>
  JSON.stringify({ path, line, isRemoved, code: oneLine(code, 200) } satisfies Spot);

export const spotOf = (name: string) => JSON.parse(name) as Spot;

/** Comments on lines are a draft, by their spots, until a follow-up takes them. */
export function useComments(jobId: string) {
  const draft = useDraft<Record<string, string>>(`${jobId} comments`, {});
  const written = Object.entries(draft.values).filter(([, text]) => text.trim());
  function asRequest(): string {
    const lines = written.map(([name, text]) => {
      const { path, line, isRemoved, code } = spotOf(name);
      return `${path}, ${isRemoved ? 'removed ' : ''}line ${line}:\n> ${code}\n${text.trim()}`;
    });
    return lines.length > 0 ? ['Act on these review comments.', ...lines].join('\n\n') : '';
  }
  return { ...draft, count: written.length, asRequest };
}

export type Comments = ReturnType<typeof useComments>;
