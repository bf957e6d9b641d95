import { implementTool } from '@crewline/agent';
import { calculateTool } from '@crewline/contracts';
import { evaluate } from './evaluate.ts';
import { show } from './numbers.ts';

export const calculate = implementTool(calculateTool, async ({ expression }) => show(evaluate(expression)));
