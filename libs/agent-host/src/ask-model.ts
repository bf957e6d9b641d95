import { SUMMARY_PROMPT } from '@crewline/agent';
import type { AssistantEntry } from '@crewline/contracts';
import { estimateRequestTokens } from '@crewline/model';
import { totalUsage, type Run, type StepEvent, type StepOutcome } from '@crewline/pipeline';
import { publishDeltas, type StepContext } from '@crewline/runtime';
import type { EndpointFacts } from './endpoint-facts.ts';
import type { MeteredModel, Prompt } from './metered-model.ts';
import { observeCall } from './observe-call.ts';
import { backoffMs, remedyFor, stopEvent } from './remedies.ts';
import { outputCapFor, reservedTokens, squeezedWindow } from './request-size.ts';

export interface ModelCallContext {
  context: StepContext;
  run: Run;
  model: MeteredModel;
  known: EndpointFacts;
  windowTokens: number;
}

/** One request to the model, as a step's outcome. `onReply` says what a good reply means. */
export async function askModel(
  { context, run, model, known, windowTokens }: ModelCallContext,
  prompt: Prompt,
  onReply: (reply: AssistantEntry) => StepEvent,
): Promise<StepOutcome> {
  const { state, signal } = context;
  const { endpoint, retries, contextTokens, price } = model.settings;
  if (state.budget.usd !== null && known.isUnpriced && !price) {
    const message =
      `The budget is in dollars, but the endpoint reports no cost and ${endpoint.model} has no known price. Give its dollars for ` +
      `a million tokens in crewline.yaml, as in \`prices: {${JSON.stringify(endpoint.model)}: {input: 3, output: 15}}\`, then resume.`;
    return { event: stopEvent({ code: 'price_unknown', message }) };
  }
  const inputTokens = estimateRequestTokens(prompt);
  // Unless the user has set the window, only the endpoint's refusal ends a run, never our estimate.
  if (inputTokens > (run.setbacks.shrink ? windowTokens : (contextTokens ?? Infinity))) {
    const message =
      `Even compacted, ${run.agent}'s prompt, tools and task take about ${inputTokens} tokens, and ${endpoint.model} ` +
      `takes ${windowTokens} in one request. Use a model or a plan that takes more, or a smaller idea.`;
    return { event: stopEvent({ code: 'context_overflow', message }) };
  }

  const maxOutputTokens = outputCapFor(
    windowTokens,
    inputTokens,
    endpoint.maxOutputTokens ?? prompt.suggested?.maxOutputTokens,
    !!known.countsOutputCap,
  );
  const spent = totalUsage(state);
  using deltas = publishDeltas(model.redis, state.id, {
    run: run.id,
    agent: run.agent,
    task: run.task,
    afterSeq: state.seq,
  });
  const request = {
    ...prompt,
    maxOutputTokens,
    inputTokens,
    reservedTokens: reservedTokens(inputTokens, maxOutputTokens),
    caller: { waiter: `${state.id}-${run.id}`, owner: state.owner, begun: spent.requests > 0 },
    backoffMs: backoffMs(run.setbacks.wait),
    countsSlips: state.kind === 'build',
    signal,
    // A summary is for the model alone.
    onText: prompt.system !== SUMMARY_PROMPT ? deltas.onText : () => {},
  };
  const caller = { jobId: state.id, agent: run.agent, endpoint };
  const attempt = await observeCall(caller, prompt, () => model.call(request, known));
  if (!attempt.sent) {
    const message = `${run.agent} waits for its turn at ${endpoint.model}: ${attempt.cause}. It goes on by itself.`;
    return { event: { type: 'held', reason: { code: 'rate_limited', message }, waitMs: attempt.waitMs } };
  }

  const { outcome, usage, durationMs, warning } = attempt;
  const spend =
    usage.requests > 0 ? { runId: run.id, model: endpoint.model, usage, durationMs, warning } : undefined;
  if (outcome.kind === 'reply') return { event: onReply(outcome.entry), spend };

  // A refusal that teaches nothing new means that our estimate is low, so this run takes less.
  const isNews =
    outcome.kind === 'shrink' &&
    ((outcome.limitTokens ?? Infinity) < windowTokens ||
      (!!outcome.countsOutputCap && !known.countsOutputCap));
  const squeezed = isNews ? undefined : squeezedWindow(windowTokens, inputTokens, maxOutputTokens);
  return { event: remedyFor(outcome, run, retries, squeezed), spend };
}
