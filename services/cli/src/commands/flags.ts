import { limits, type BudgetRequest } from '@crewline/contracts';
import { InvalidArgumentError, type Command } from 'commander';

export function wholeNumber(text: string): number {
  if (!/^[1-9][\d,_]{0,17}$/.test(text)) throw new InvalidArgumentError('It must be a whole number above 0.');
  return Number(text.replace(/\D/g, ''));
}

export const repeated = (value: string, all: string[] = []) => [...all, value];

function dollars(text: string): number {
  const amount = Number(text.replace(/^\$/, ''));
  if (!(amount > 0 && Number.isFinite(amount)))
    throw new InvalidArgumentError('It must be an amount above 0, as in 1.50.');
  return amount;
}

export interface PageFlags {
  limit?: number;
  cursor?: string;
}

export function withPageFlags(command: Command): Command {
  return command
    .option('--limit <n>', 'how many (default: 50)', wholeNumber)
    .option('--cursor <next>', 'the page after an earlier one');
}

export interface BudgetFlags {
  budgetTokens?: number;
  budgetUsd?: number;
}

export function withBudgetFlags(command: Command): Command {
  return command
    .option('--budget-tokens <n>', 'pause once it has used this many tokens in all', wholeNumber)
    .option('--budget-usd <amount>', 'pause once it has cost this much in all', dollars);
}

export function budgetFrom({ budgetTokens: tokens, budgetUsd: usd }: BudgetFlags): BudgetRequest | undefined {
  return tokens === undefined && usd === undefined ? undefined : { tokens, usd };
}

export function withAttemptsFlag(command: Command): Command {
  return command.option('--attempts <n>', 'give each task to this many coders, and keep the best', (text) => {
    if (wholeNumber(text) > limits.attempts)
      throw new InvalidArgumentError(`It must be at most ${limits.attempts}.`);
    return wholeNumber(text);
  });
}
