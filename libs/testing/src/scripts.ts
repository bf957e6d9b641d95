// Building blocks for scripted replies.
import type { ModelCall, Script, ScriptedCall, ScriptedReply } from './scripted-model.ts';

export const complete = (result = 'Done.', remarks = {}): ScriptedCall => [
  'task_complete',
  { result, ...remarks },
];
export const addCheck = (requirement: string, command: string): ScriptedCall => [
  'add_check',
  { requirement, command },
];
export const write = (path: string, content: string): ScriptedCall => [
  'write_file',
  { file_path: path, content },
];
export const writeAll = (files: Record<string, string>): ScriptedCall[] =>
  Object.entries(files).map(([path, content]) => write(path, content));
export const run = (command: string): ScriptedCall => ['run_command', { command }];

export function assign(number: number, details: object = {}): ScriptedCall {
  const task = {
    task_number: number,
    task_title: `Do part ${number}`,
    task_description: `Make part ${number}.`,
  };
  return ['assign_task_to_coder', { ...task, ...details }];
}

/** A reply for each turn, after which the agent says that it is done; or a function of the call. */
type Part = ScriptedReply[] | Script;

/** By the model's name, or as `task1` for a task's run. */
export type Crew = Record<string, Part>;

/** The check of the usual greeter. It fails on hollow code, so a job that has it is verified. */
export const HELLO = 'test "$(sh hello.sh)" = hello';

const isAskedForEvidence = ({ opening }: ModelCall) => /^Your task, number \d+: Show that/m.test(opening);

const USUAL: Record<string, Part> = {
  clarifier: [[complete('# Greeter\n## Purpose\nIt greets.')]],
  prd: [[complete('## Requirements\n- FR-1: It prints hello.')]],
  planner: [[assign(1, { requirements: ['FR-1'], check: HELLO })]],
  coder: (call) =>
    call.turn > 0 || isAskedForEvidence(call)
      ? [complete()]
      : [write('hello.sh', 'echo hello\n'), complete()],
};

/** A whole job's script. An agent that is left out does its part in building a small greeter. */
export function crew(parts: Crew = {}): Script {
  return (call: ModelCall) => {
    const part = parts[`task${call.task}`] ?? parts[call.agent] ?? USUAL[call.agent] ?? [];
    return typeof part === 'function' ? part(call) : (part[call.turn] ?? [complete()]);
  };
}

/** A promise that the test settles, to hold a reply at a chosen point. */
export function latch<Value = void>(): Promise<Value> & { open: (value: Value) => void } {
  let open = (_value: Value) => {};
  const promise = new Promise<Value>((resolve) => (open = resolve));
  return Object.assign(promise, { open });
}
