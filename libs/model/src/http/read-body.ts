import type { Readable } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';
import { createParser } from 'eventsource-parser';
import { parseJson } from '../json.ts';
import type { ReplyReader } from '../reply/draft.ts';
import type { Watchdog } from './watchdog.ts';

const MIB = 1024 * 1024;
const MAX_ERROR_BYTES = MIB;
/** A stream spends some 300 bytes on each token. */
const MAX_REPLY_BYTES = 64 * MIB;
const MAX_GENERATED_CHARACTERS = 4 * MIB;
/** How long a server may take to end its response after its last event, before it loses the connection. */
const LINGER_MS = 1000;
const EVENT_STREAM = /^(data|event|id|retry|error|):/;

export class ReplyTooLarge extends Error {}

/** As much of an error body as arrives and fits. */
export async function readErrorBody(body: Readable): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  try {
    for await (const chunk of body as AsyncIterable<Buffer>) {
      chunks.push(chunk);
      if ((bytes += chunk.length) > MAX_ERROR_BYTES) break;
    }
  } catch {
    // The status still says what happened.
  }
  return Buffer.concat(chunks).toString();
}

/**
 * Feeds an event stream to the reader, or returns the body if it is something else. The first bytes
 * tell which, as the content type often lies. Throws when the connection breaks or a limit is passed.
 */
export async function readReply(
  body: ReadableStream<Uint8Array>,
  reader: ReplyReader,
  watchdog: Watchdog,
): Promise<string | undefined> {
  const { draft } = reader;
  const chunks = body.getReader();
  const decoder = new StringDecoder();
  const events = eventParser(reader, watchdog);
  let form: 'events' | 'whole' | undefined;
  let held = '';
  let bytes = 0;
  try {
    for (let chunk; (chunk = (await chunks.read()).value);) {
      bytes += chunk.length;
      held += decoder.write(chunk);
      if (!form) {
        held = held.trimStart();
        if (EVENT_STREAM.test(held)) form = 'events';
        else if (held.length > 'event'.length) form = 'whole';
      }
      if (form === 'whole') watchdog.progress();
      if (form === 'events') {
        events.feed(held);
        held = '';
      }
      if (bytes > MAX_REPLY_BYTES || Math.max(draft.size, held.length) > MAX_GENERATED_CHARACTERS) {
        throw new ReplyTooLarge('The reply grew past the limit of 64 MB, or of 4 MB of text.');
      }
      if (draft.done || draft.error !== undefined) break;
    }
  } catch (error) {
    watchdog.abort();
    throw error;
  }
  void release(chunks, watchdog);
  if (form !== 'events') return held + decoder.end();
  // The last event may lack its blank line.
  events.feed('\n\n');
  return undefined;
}

/** A response that is read to its end leaves its connection for the next request. */
async function release(chunks: ReadableStreamDefaultReader, watchdog: Watchdog): Promise<void> {
  const timer = setTimeout(watchdog.abort, LINGER_MS).unref();
  try {
    while (!(await chunks.read()).done);
  } catch {
    // The reply is whole already.
  }
  clearTimeout(timer);
}

function eventParser(reader: ReplyReader, watchdog: Watchdog) {
  const { draft } = reader;

  function take(data: string): void {
    if (draft.done || !data.trim()) return;
    const value = parseJson(data);
    if (value !== undefined) reader.event(value);
    else if (data.trim() === '[DONE]') draft.done = true;
    // Without blank lines between them, several events arrive as one.
    else if (data.includes('\n')) data.split('\n').forEach(take);
    else if (data.trimStart().startsWith('{')) draft.garbled = true;
  }

  return createParser({
    onEvent({ event, data }) {
      if (event === 'ping') return;
      if (event === 'error') draft.error ??= parseJson(data) ?? data;
      else take(data);
      // Chunks before the first token only announce the role; the prompt may still be in prefill.
      if (draft.size > 0 && data) watchdog.progress();
    },
    // An error may come as a field named `error`, or as bare JSON in the middle of the stream.
    onError({ field, value = '', line = '' }) {
      if (field === 'error') draft.error ??= parseJson(value) ?? value;
      else if (line.startsWith('{')) take(line);
    },
  });
}
