import type { ToolSpec } from '@crewline/contracts';
import type OpenAI from 'openai';
import type { Turn } from './turns.ts';

/** What a request says, in no wire format. What is undefined or empty is not sent. */
export interface Prompt {
  model: string;
  system: string;
  turns: Turn[];
  tools: ToolSpec[];
  answerSchema: Record<string, unknown> | undefined;
  cap: number | undefined;
  temperature: number | undefined;
  effort: OpenAI.ReasoningEffort | undefined;
}
