import { crew, freePort, TEST_KEY, TestStack, until } from '@crewline/testing';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, test } from 'vitest';

const exported = [];
const collector = createServer((request, response) => {
  void buffer(request).then((body) => {
    exported.push({ path: request.url, type: request.headers['content-type'], body });
    response.end();
  });
});

const spans = () =>
  exported
    .filter(({ type }) => type === 'application/json')
    .flatMap(({ body }) => JSON.parse(body).resourceSpans)
    .flatMap(({ resource, scopeSpans }) =>
      scopeSpans[0].spans.map((span) => ({
        ...span,
        ...plain(resource.attributes),
        ...plain(span.attributes),
      })),
    );
const plain = (attributes) =>
  Object.fromEntries(attributes.map(({ key, value }) => [key, Object.values(value)[0]]));

let stack;
let job;
beforeAll(async () => {
  await once(collector.listen(0, '127.0.0.1'), 'listening');
  const env = {
    OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${collector.address().port}`,
    OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json',
    OTEL_BSP_SCHEDULE_DELAY: '50',
    CREWLINE_LOG_LEVEL: 'debug',
  };
  const services = ['gateway', 'clarifier', 'prd', 'planner', 'coder', 'tool-executor'];
  stack = await TestStack.start({
    services,
    env,
    config: 'prices: { coder: { input: 1000, output: 1000 } }',
  });
  job = await stack.build(crew());
});
afterAll(async () => {
  await stack?.stop();
  collector.close();
});

test('one trace follows a job through every service, and holds no content', async () => {
  const named = (name) => spans().filter((span) => span.name === name);
  // Each service sends its spans in order, and these are their last.
  const last = ['post job', 'turn clarifier', 'turn prd', 'turn coder', 'turn tester', 'finalise'];
  await until(() => last.every((name) => named(name).length > 0) && named('turn planner').length === 2);
  const [root] = named('invoke_workflow default');
  expect(root).toMatchObject({ 'crewline.job.id': job.id, 'crewline.job.status': 'succeeded' });
  expect(new Set(spans().map((span) => span.traceId))).toEqual(new Set([root.traceId]));
  expect(new Set(spans().map((span) => span['service.name'])).size).toBe(6);
  expect(named('turn coder')[0].parentSpanId).toBe(root.spanId);
  expect(named('chat coder')[0]).toMatchObject({
    parentSpanId: named('turn coder')[0].spanId,
    'gen_ai.operation.name': 'chat',
    'gen_ai.usage.input_tokens': job.usageByAgent.coder.inputTokens,
  });
  expect(named('execute_tool write_file')[0].parentSpanId).toBe(named('tools coder')[0].spanId);
  expect(JSON.stringify(spans())).not.toMatch(new RegExp(`${job.idea}|hello|${TEST_KEY}`));
});

test("the gateway shows the fleet's metrics, which outlive the worker that counted them", async () => {
  await stack.kill('coder', 'SIGTERM');
  const outcome = 'crewline_job_outcomes_total{status="succeeded",verification="passed",reason="none"} 1\n';
  const text = await until(async () => {
    const scraped = await (await fetch(`${stack.url}/metrics`, { headers: stack.headers })).text();
    return scraped.includes(outcome) && scraped;
  });
  const { inputTokens, costUsd } = job.usageByAgent.coder;
  expect(text).toContain(`crewline_tokens_total{agent="coder",model="coder",type="input"} ${inputTokens}\n`);
  expect(Number(/^crewline_cost_usd_total\{agent="coder".* (.*)/m.exec(text)[1])).toBeCloseTo(costUsd);
  // The tester's turn comes on the coders' queue.
  expect(text).toContain('crewline_step_duration_seconds_count{queue="coder",kind="turn"} 2\n');
  expect(text).toContain('crewline_queue_wait_seconds_bucket{le="+Inf",queue="coder"} 2\n');
  expect(text).toContain('crewline_queue_steps{queue="coder",state="waiting"} 0\n');
  expect(text).toContain('crewline_workers{service="coder"} 0\n');
});

test("a service's log is JSON with the ids of the job, the run and the step", () => {
  const { started } = stack.processes.find(({ service }) => service === 'coder');
  const lines = started.stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(lines).toContainEqual(
    expect.objectContaining({
      service: 'coder',
      jobId: job.id,
      runId: 'task-1',
      stepId: expect.stringContaining('turn'),
    }),
  );
});

test('content is sent when asked for, by default as protobuf, and a worker answers probes', async () => {
  const port = await freePort();
  await stack.serve('assistant', {
    OTEL_EXPORTER_OTLP_PROTOCOL: '',
    OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: 'true',
    CREWLINE_METRICS_PORT: String(port),
  });
  stack.model.play('A question', () => 'An answer');
  await stack.client.conversations.start({ text: 'A question' });
  const sent = await until(() => exported.find(({ body }) => body.includes('An answer')));
  expect(sent).toMatchObject({ path: '/v1/traces', type: 'application/x-protobuf' });

  const probe = (path) => fetch(`http://127.0.0.1:${port}${path}`);
  expect((await probe('/readyz')).status).toBe(200);
  expect(await (await probe('/metrics')).text()).toContain('process_resident_memory_bytes');
});
