// Each way to speak to an endpoint, by the value of the `api` setting.
import type { ModelEndpoint } from '@crewline/contracts';
import type { APIPromise, OpenAI } from 'openai';
import type { EndpointProfile } from './profile.ts';
import { ChatReader } from './reply/chat-reader.ts';
import type { ReplyReader } from './reply/draft.ts';
import { MessagesReader } from './reply/messages-reader.ts';
import { ResponsesReader } from './reply/responses-reader.ts';
import { chatBody } from './request/chat-body.ts';
import { messagesBody } from './request/messages-body.ts';
import type { Prompt } from './request/prompt.ts';
import { responsesBody } from './request/responses-body.ts';

export interface Encoded {
  /** Under the base URL. */
  path: string;
  body: object;
  send: (client: OpenAI, options: OpenAI.RequestOptions) => APIPromise<unknown>;
  Reader: new (onText?: (delta: string) => void) => ReplyReader;
}

type WireFormat = (prompt: Prompt, profile: EndpointProfile) => Encoded;

export const wireFormats: Record<NonNullable<ModelEndpoint['api']>, WireFormat> = {
  chat(prompt, profile) {
    const body = chatBody(prompt, profile);
    const send: Encoded['send'] = (client, options) => client.chat.completions.create(body, options);
    return { path: '/chat/completions', body, send, Reader: ChatReader };
  },
  responses(prompt, profile) {
    const body = responsesBody(prompt, profile);
    const send: Encoded['send'] = (client, options) => client.responses.create(body, options);
    return { path: '/responses', body, send, Reader: ResponsesReader };
  },
  messages(prompt, profile) {
    const body = messagesBody(prompt, profile);
    const send: Encoded['send'] = (client, options) => client.post('/messages', { ...options, body });
    return { path: '/messages', body, send, Reader: MessagesReader };
  },
};
