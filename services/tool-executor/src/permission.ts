import { ruleFor, SetupError, type Impact, type ShownCall } from '@crewline/contracts';
import type { Sandbox } from '@crewline/sandbox';
import { isDeepStrictEqual } from 'node:util';
import type { StepInput } from './step-input.ts';

type Input = StepInput<'policy' | 'sandbox'>;

export type Permission = { kind: 'allow' } | { kind: 'deny'; reason: string } | { kind: 'ask' };

/** Ends the step, which is done again once a person has answered. */
export class ConfirmationNeeded extends Error {
  constructor(readonly calls: ShownCall[]) {
    super('A person must confirm these calls');
  }
}

export function ruleOn({ policy, sandbox }: Input, tool: string, impact: Impact) {
  return ruleFor(policy, tool, impact, sandbox.isolated);
}

/** A yes holds only for a call as it was shown; a no holds even if the call would now do something else. */
export function permissionFor(input: Input, call: ShownCall, impact: Impact): Permission {
  const rule = ruleOn(input, call.name, impact);
  if (rule === 'allow') return { kind: 'allow' };
  if (rule === 'deny') return { kind: 'deny', reason: `the operator's policy forbids ${call.name}` };
  const { approved, calls = [], refused = [] } = input.state.decisions[input.step.lane] ?? {};
  const isSame = ({ name, arguments: given }: ShownCall) =>
    name === call.name && isDeepStrictEqual(given, call.arguments);
  const shown = calls.filter(isSame);
  if ((approved ? refused : calls).some(isSame)) return { kind: 'deny', reason: 'the user denied it' };
  return { kind: approved && shown.some(({ preview }) => preview === call.preview) ? 'allow' : 'ask' };
}

/** Its error pauses the job. */
export async function requireSandbox(sandbox: Sandbox): Promise<void> {
  const problem = await sandbox.problem();
  if (problem) throw new SetupError(problem);
}
