import * as z from 'zod';
import type { Impact } from './tool.ts';

/** The operator's rules on which calls wait for a person. No API caller can change it. */
export const policySchema = z.strictObject({
  /** Ask before: nothing; commands that would run with no sandbox; irreversible calls; every change. */
  confirm: z.enum(['never', 'unsandboxed', 'irreversible', 'changes']).default('unsandboxed'),
  /** Overrides, by tool name. */
  tools: z.record(z.string(), z.enum(['allow', 'ask', 'deny'])).default({}),
});
export type Policy = z.infer<typeof policySchema>;

export function ruleFor(policy: Policy, tool: string, impact: Impact, isSandboxed: boolean) {
  const override = Object.hasOwn(policy.tools, tool) ? policy.tools[tool] : undefined;
  if (override) return override;
  if (impact.kind === 'query') return 'allow';
  if (impact.asksFirst) return 'ask';
  const asks = {
    never: false,
    unsandboxed: !impact.bounded && !isSandboxed,
    irreversible: !impact.reversible || !impact.bounded,
    changes: true,
  };
  return asks[policy.confirm] ? 'ask' : 'allow';
}
