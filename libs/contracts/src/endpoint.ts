export const wireFormatNames = ['chat', 'responses', 'messages'] as const;
export const toolCallForms = ['native', 'text', 'plain'] as const;

/** Where and how one agent calls its model. */
export interface ModelEndpoint {
  /** Without a trailing slash. */
  baseUrl: string;
  /** Empty for a local server that asks for none. */
  apiKey: string;
  model: string;
  /** Unset means Messages at Anthropic's address, and elsewhere chat until the endpoint asks for Responses. */
  api?: (typeof wireFormatNames)[number];
  /** Unset means native calls, until the endpoint refuses them or the model does not keep to them. */
  toolCalls?: (typeof toolCallForms)[number];
  temperature?: number;
  reasoningEffort?: string;
  maxOutputTokens?: number;
  timeouts: { firstTokenMs: number; gapMs: number; totalMs: number };
}

/** US dollars for a million tokens. */
export interface ModelPrice {
  input: number;
  output: number;
  cachedInput?: number;
  cacheWrite?: number;
}
