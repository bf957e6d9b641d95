// From a form's texts to a request. What is wrong is thrown in words, since a browser says nothing about a folded field.
import type { Job, JobRequest } from '@crewline/contracts';

export const NO_OPTIONS = {
  ask: 'yes',
  check: '',
  setup: '',
  test: '',
  protect: '',
  budget: '',
  unit: 'tokens',
  attempts: '1',
  pipeline: '',
  deliver: '',
};
export type Options = typeof NO_OPTIONS;

/** A follow-up's form begins with its parent's options. */
export function optionsOf({ options, budget, pipeline, deliver }: Job): Options {
  return {
    ask: options.approval === 'required' ? 'yes' : '',
    check: options.check ?? '',
    setup: options.setup ?? '',
    test: options.test ?? '',
    protect: options.protect.join('\n'),
    budget: String(budget.usd ?? budget.tokens),
    unit: budget.usd === null ? 'tokens' : 'usd',
    attempts: String(options.attempts),
    pipeline,
    deliver: deliver?.type ?? '',
  };
}

const FORMS = {
  tokens: [/^(\d{1,12}|\d{1,3}([,_ ]\d{3}){1,3})$/, 'a whole number of tokens above 0, as in 500,000'],
  usd: [/^\$?(\d{1,9}|\d{0,9}\.\d+)$/, 'an amount of dollars above 0, as in 2.50'],
} as const;

export function amountOf(text: string, unit: keyof typeof FORMS): number {
  const [form, words] = FORMS[unit];
  const amount = form.test(text.trim()) ? Number(text.replace(/[^\d.]/g, '')) : 0;
  if (amount === 0) throw new Error(`The budget must be ${words}.`);
  return amount;
}

export const given = (text: string) => text.trim() || undefined;

export function budgetOf({ budget, unit }: Pick<Options, 'budget' | 'unit'>): JobRequest['budget'] {
  if (!given(budget)) return undefined;
  return unit === 'usd' ? { usd: amountOf(budget, 'usd') } : { tokens: amountOf(budget, 'tokens') };
}

export function requestOf(options: Options, hasRepository: boolean) {
  const type = (['branch', 'pull_request'] as const).find((one) => hasRepository && one === options.deliver);
  return {
    approval: options.ask ? 'required' : 'auto',
    check: given(options.check),
    setup: given(options.setup),
    test: given(options.test),
    protect: options.protect.split('\n').flatMap((line) => given(line) ?? []),
    budget: budgetOf(options),
    attempts: Number(options.attempts),
    pipeline: given(options.pipeline),
    deliver: type && { type },
  } satisfies Partial<JobRequest>;
}
