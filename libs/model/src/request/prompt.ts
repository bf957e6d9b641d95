import type { ToolSpec } from '@crewline/contracts';
import type OpenAI from 'openai';
import type { Turn } from './turns.ts';

/** What a request says, in neither wire format. What is undefined or empty is not sent. */
export interface Prompt {
  model: string;
  system: string;
  turns: Turn[];
  tools: ToolSpec[];
  cap: number | undefined;
  temperature: number | undefined;
  effort: OpenAI.ReasoningEffort | undefined;
}
