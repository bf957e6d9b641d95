import { isRepeatable, type ShownCall, type ToolCall, type ToolResult } from '@crewline/contracts';
import { runOf, type CallResult, type OpenCall, type StepEvent } from '@crewline/pipeline';
import { inSpan } from '@crewline/telemetry';
import { fileWrittenBy, LeftOutWatch } from '../left-out-watch.ts';
import { permissionFor, requireSandbox, ruleOn, type Permission } from '../permission.ts';
import type { StepInput } from '../step-input.ts';
import { openToolbox, type Toolbox } from '../toolbox.ts';

type DueCall = ToolCall & Pick<OpenCall, 'status'>;

type Input = StepInput<'jobs' | 'sandbox' | 'policy' | 'mcp' | 'mountedPath' | 'files'>;

const QUERIES_AT_ONCE = 8;

const INTERRUPTED: ToolResult = {
  ok: false,
  content:
    'Interrupted, outcome unknown: the executor stopped while this ran. Look at what it did before you repeat it.',
};

/** Runs a turn's calls: neighbouring queries side by side, commands one by one in the order given. */
export async function runTools(input: Input): Promise<StepEvent<'tools'>> {
  const { sandbox, signal, advance } = input;
  const [calls, toolbox] = await Promise.all([dueCalls(input), openToolbox(input)]);
  const { impactOf } = toolbox;
  const wasCutShort = (call: DueCall) => call.status === 'started' && !isRepeatable(impactOf(call.name));
  let results: CallResult[] = calls.filter(wasCutShort).map(({ id }) => ({ callId: id, ...INTERRUPTED }));
  if (calls.some(({ status }) => status === 'started')) input.noteChange(null);
  const runnable = calls.filter((call) => !wasCutShort(call));

  const impacts = runnable.map(({ name }) => impactOf(name));
  if (impacts.some((impact) => impact.kind === 'command' && !impact.bounded)) await requireSandbox(sandbox);

  const { state, step, folder } = input;
  const watch = runOf(state, step.lane).task === null ? null : new LeftOutWatch(folder.checkout(step.lane));
  for (const batch of inBatches(runnable, toolbox)) {
    const [first] = batch;
    if (signal.aborted || !first) break;
    const permissions = await Promise.all(batch.map((call) => permissionNow(input, toolbox, call)));
    if (permissions.some(({ kind }) => kind === 'ask')) {
      // One answer serves all the calls that are left.
      const asked = runnable.slice(runnable.indexOf(first)).filter((call) => asks(input, toolbox, call));
      return {
        type: 'confirmation_needed',
        calls: await Promise.all(asked.map((call) => show(toolbox, call))),
        results,
      };
    }
    if (impactOf(first.name).kind === 'command' && permissions[0]?.kind === 'allow') {
      if (!(await advance({ type: 'call_starting', results, callId: first.id, from: first.status }))) break;
      results = [];
      input.noteChange(fileWrittenBy(first));
    }
    const run = async (call: DueCall, permission?: Permission): Promise<CallResult> => ({
      callId: call.id,
      ...(permission?.kind === 'deny' ? refused(permission.reason) : await runTraced(input, toolbox, call)),
    });
    results.push(...(await Promise.all(batch.map((call, index) => run(call, permissions[index])))));
    watch?.noteCall(first, impactOf(first.name));
  }
  const last = watch && results.pop();
  if (last) results.push(await watch.addNews(last));
  return { type: 'calls_ran', results };
}

function runTraced({ state }: Input, toolbox: Toolbox, call: DueCall): Promise<ToolResult> {
  const attributes = {
    'gen_ai.operation.name': 'execute_tool',
    'gen_ai.tool.name': call.name,
    'gen_ai.tool.call.id': call.id,
  };
  const notes = ({ ok, content }: ToolResult) => ({
    content: { 'gen_ai.tool.call.arguments': call.arguments, 'gen_ai.tool.call.result': content },
    error: ok ? undefined : 'tool_error',
  });
  return inSpan({ jobId: state.id, name: `execute_tool ${call.name}`, attributes, notes }, () =>
    toolbox.run(call),
  );
}

const refused = (why: string): ToolResult => ({
  ok: false,
  content: `Not run: ${why}. Go on without it, or say why you cannot.`,
});

const asks = (input: Input, { impactOf }: Toolbox, { name }: DueCall) =>
  ruleOn(input, name, impactOf(name)) === 'ask';

async function show(toolbox: Toolbox, call: DueCall): Promise<ShownCall> {
  return { name: call.name, arguments: call.arguments, preview: await toolbox.preview(call) };
}

/** A call is previewed again just before it runs, since the folder may have changed while the question waited. */
async function permissionNow(input: Input, toolbox: Toolbox, call: DueCall): Promise<Permission> {
  if (call.status === 'started') return { kind: 'allow' };
  const shown = asks(input, toolbox, call) ? await show(toolbox, call) : call;
  return permissionFor(input, shown, toolbox.impactOf(call.name));
}

async function dueCalls({ state, step, jobs }: Input): Promise<DueCall[]> {
  const run = runOf(state, step.lane);
  const [reply] = await jobs.history(state.id, run.id, run.replyIndex, run.replyIndex + 1);
  if (reply?.role !== 'assistant') throw new Error(`The history of ${run.id} lacks its latest reply`);
  return reply.calls.flatMap((call) => {
    const status = run.calls.find(({ id }) => id === call.id)?.status;
    return status === 'pending' || status === 'started' ? [{ ...call, status }] : [];
  });
}

function inBatches(calls: DueCall[], { impactOf }: Toolbox): DueCall[][] {
  const isQuery = (call?: DueCall) => call !== undefined && impactOf(call.name).kind === 'query';
  const batches: DueCall[][] = [];
  for (const call of calls) {
    const last = batches.at(-1) ?? [];
    if (isQuery(call) && isQuery(last[0]) && last.length < QUERIES_AT_ONCE) last.push(call);
    else batches.push([call]);
  }
  return batches;
}
