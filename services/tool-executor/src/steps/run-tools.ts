import { isRepeatable, type ShownCall, type ToolCall, type ToolResult } from '@crewline/contracts';
import { runOf, type CallResult, type OpenCall, type StepEvent } from '@crewline/pipeline';
import { inSpan } from '@crewline/telemetry';
import type { Chore } from '../chore.ts';
import { LeftOutWatch } from '../left-out-watch.ts';
import { refusalOf, ruleOn, sandboxPause } from '../permission.ts';
import { openToolbox, type Toolbox } from '../toolbox.ts';

type DueCall = ToolCall & Pick<OpenCall, 'status'>;

const QUERIES_AT_ONCE = 8;

const INTERRUPTED: ToolResult = {
  ok: false,
  content:
    'Interrupted, outcome unknown: the executor stopped while this ran. Look at what it did before you repeat it.',
};

/** Runs a turn's calls: neighbouring queries side by side, commands one by one in the order given. */
export async function runTools(chore: Chore): Promise<StepEvent> {
  const { sandbox, signal, advance } = chore;
  const [calls, toolbox] = await Promise.all([dueCalls(chore), openToolbox(chore)]);
  const { impactOf } = toolbox;
  const wasCutShort = (call: DueCall) => call.status === 'started' && !isRepeatable(impactOf(call.name));
  let results: CallResult[] = calls.filter(wasCutShort).map(({ id }) => ({ callId: id, ...INTERRUPTED }));
  const runnable = calls.filter((call) => !wasCutShort(call));

  const impacts = runnable.map(({ name }) => impactOf(name));
  const problem =
    impacts.some((impact) => impact.kind === 'command' && !impact.bounded) && (await sandbox.problem());
  if (problem) return sandboxPause(problem);

  const { state, step, folder } = chore;
  const watch = runOf(state, step.lane).task === null ? null : new LeftOutWatch(folder.checkout(step.lane));
  for (const batch of inBatches(runnable, toolbox)) {
    const [first] = batch;
    if (signal.aborted || !first) break;
    const refusals = await Promise.all(batch.map((call) => judge(chore, toolbox, call)));
    if (refusals.includes(undefined)) {
      // One answer serves all the calls that are left.
      const asked = runnable.slice(runnable.indexOf(first)).filter((call) => asks(chore, toolbox, call));
      return {
        type: 'confirmation_needed',
        calls: await Promise.all(asked.map((call) => show(toolbox, call))),
        results,
      };
    }
    if (impactOf(first.name).kind === 'command' && !refusals[0]) {
      if (!(await advance({ type: 'call_starting', results, callId: first.id, from: first.status }))) break;
      results = [];
    }
    const run = async (call: DueCall, refusal?: string | null): Promise<CallResult> => ({
      callId: call.id,
      ...(refusal ? refused(refusal) : await runTraced(chore, toolbox, call)),
    });
    results.push(...(await Promise.all(batch.map((call, index) => run(call, refusals[index])))));
    watch?.noteCall(first, impactOf(first.name));
  }
  const last = watch && results.pop();
  if (last) results.push(await watch.addNews(last));
  return { type: 'calls_ran', results };
}

function runTraced({ state }: Chore, toolbox: Toolbox, call: DueCall): Promise<ToolResult> {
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

const asks = (chore: Chore, { impactOf }: Toolbox, { name }: DueCall) =>
  ruleOn(chore, name, impactOf(name)) === 'ask';

async function show(toolbox: Toolbox, call: DueCall): Promise<ShownCall> {
  return { name: call.name, arguments: call.arguments, preview: await toolbox.preview(call) };
}

/** A call is previewed again just before it runs, since the folder may have changed while the question waited. */
async function judge(chore: Chore, toolbox: Toolbox, call: DueCall) {
  if (call.status === 'started') return null;
  const shown = asks(chore, toolbox, call) ? await show(toolbox, call) : call;
  return refusalOf(chore, shown, toolbox.impactOf(call.name));
}

async function dueCalls({ state, step, store }: Chore): Promise<DueCall[]> {
  const run = runOf(state, step.lane);
  const [reply] = await store.history(state.id, run.id, run.replyIndex, run.replyIndex + 1);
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
