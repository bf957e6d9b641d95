import { oneLine, printable, type Message, type Metadata } from '@crewline/contracts';
import { paint } from './output.ts';

const COLOURS: Record<string, (text: string) => string> = {
  user: paint.bold,
  pipeline: paint.gray,
  clarifier: paint.cyan,
  prd: paint.blue,
  planner: paint.magenta,
  coder: paint.green,
  tester: paint.magentaBright,
  assistant: paint.cyanBright,
  reviewer: paint.blueBright,
  'tool-executor': paint.yellow,
};

function party(name: string, { metadata }: Message, width = 0): string {
  const label = name === 'coder' && typeof metadata.task === 'number' ? `coder ${metadata.task}` : name;
  return (COLOURS[name] ?? paint.white)(printable(label).padEnd(width));
}

const summary = (text: string, characters = 140) => oneLine(printable(text.slice(0, 4_000)), characters);

/** One message of a log, for `tail`. */
export function logLine(message: Message, { full = false, withJob = false }): string {
  const { timestamp, jobId, sender, receiver, type, content, metadata } = message;
  const time = paint.dim(new Date(timestamp).toTimeString().slice(0, 8));
  const parts = [
    time,
    withJob && paint.dim(`…${jobId.slice(-6)}`),
    party(sender, message, 13),
    '→',
    party(receiver, message, 13),
  ];
  const head = [...parts, paint.dim(type.padEnd(11))].filter(Boolean).join(' ');
  if (!full) return `${head} ${summary(content)}`;
  const body = [content, ...(metadata.arguments ? [JSON.stringify(metadata.arguments, null, 2)] : [])].join(
    '\n',
  );
  return `${head.trimEnd()}\n${printable(body).replace(/^/gm, '    ')}`;
}

const QUIET_EVENTS: Metadata['event'][] = [
  'model_called',
  'job_posted',
  'input_required',
  'job_ended',
  'paused',
];

/** What `run` shows of a message: the agents' work, without the bookkeeping. Null for nothing. */
export function progressLine(message: Message): string | null {
  const { sender, type, content, metadata } = message;
  const line = (text: string) => `  ${party(sender, message, 13)} ${text}`;
  if (metadata.event === 'phase_started') return paint.bold(`▸ ${printable(metadata.phase)}`);
  if (metadata.event === 'verifying') return paint.bold('▸ checks');
  if (QUIET_EVENTS.includes(metadata.event)) return null;
  if (metadata.event === 'check_ran' || metadata.event === 'task_ended') {
    const colour =
      metadata.status === 'failed'
        ? paint.red
        : ['passed', 'succeeded'].includes(metadata.status)
          ? paint.green
          : paint.yellow;
    return line(colour(summary(content.split('\n', 1)[0] ?? '', 200)));
  }
  switch (type) {
    case 'input':
      return null;
    case 'document':
      // A task's summary has been shown already.
      if (metadata.task !== undefined && !metadata.report) return null;
      return typeof metadata.report === 'string' && metadata.role !== 'plans'
        ? line(`wrote ${metadata.report}`)
        : line(summary(content));
    case 'task':
      return line(summary(content.split('\n', 1)[0] ?? ''));
    case 'tool_result':
      return metadata.ok ? null : line(paint.red(summary(`${String(metadata.tool)}: ${content}`)));
    case 'question':
      return metadata.inputId ? null : line(summary(content, 400));
    default:
      return line(summary(content, type === 'status' ? 400 : 140));
  }
}
