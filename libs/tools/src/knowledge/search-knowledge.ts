import { implementTool } from '@crewline/agent';
import { plural, searchKnowledgeTool, ToolError } from '@crewline/contracts';
import { resolve } from 'node:path';
import { KnowledgeIndex } from './knowledge-index.ts';
import { limits } from './limits.ts';
import type { Passage } from './passages.ts';
import { termsOf } from './terms.ts';

export interface KnowledgeContext {
  knowledgeFolder: string | null;
}

/** Only the operator names folders, so there are few. */
const indexes = new Map<string, KnowledgeIndex>();

export const searchKnowledge = implementTool(
  searchKnowledgeTool,
  async ({ query }, { knowledgeFolder }: KnowledgeContext) => {
    if (knowledgeFolder === null) throw new ToolError('This agent has no documents. Go on without them.');
    if (query.length > limits.queryCharacters)
      throw new ToolError(
        `The query is over the limit of ${limits.queryCharacters} characters. Give a few words.`,
      );
    if (termsOf(query).length === 0) throw new ToolError('The query holds no words. Give a few.');

    const folder = resolve(knowledgeFolder);
    const index = indexes.get(folder) ?? new KnowledgeIndex(folder);
    indexes.set(folder, index);
    const { passages, searched, skipped } = await index.search(query);

    const parts = passages.map(cite);
    if (parts.length === 0)
      parts.push(`Nothing matches in ${plural(searched, 'document')}. Try other words.`);
    if (skipped.length > 0) {
      const more = skipped.length > 3 ? ` and ${skipped.length - 3} more` : '';
      parts.push(`Not searched: ${skipped.slice(0, 3).join(', ')}${more}.`);
    }
    return parts.join('\n\n');
  },
);

function cite({ file, heading, firstLine, lastLine, text }: Passage, index: number): string {
  const lines = firstLine === lastLine ? `line ${firstLine}` : `lines ${firstLine}-${lastLine}`;
  return `[${index + 1}] ${file}, ${lines}${heading && ` (${heading})`}\n${text.trim()}`;
}
