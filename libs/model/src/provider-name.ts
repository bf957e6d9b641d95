import type { ModelEndpoint } from '@crewline/contracts';
import { isHostedBy } from './profile.ts';

const DOMAINS = {
  anthropic: ['anthropic.com'],
  'aws.bedrock': ['amazonaws.com', 'api.aws'],
  'azure.ai.openai': ['openai.azure.com', 'cognitiveservices.azure.com'],
  'azure.ai.inference': ['services.ai.azure.com'],
  cohere: ['cohere.ai', 'cohere.com'],
  deepseek: ['deepseek.com'],
  'gcp.gemini': ['generativelanguage.googleapis.com'],
  'gcp.vertex_ai': ['aiplatform.googleapis.com'],
  groq: ['groq.com'],
  mistral_ai: ['mistral.ai'],
  openrouter: ['openrouter.ai'],
  perplexity: ['perplexity.ai'],
  x_ai: ['x.ai'],
};

/** As OpenTelemetry's conventions for generative AI name it. Any other address is known by its wire format. */
export function providerName(endpoint: ModelEndpoint): string {
  const known = Object.entries(DOMAINS).find(([, domains]) => isHostedBy(endpoint, ...domains));
  return known?.[0] ?? (endpoint.api === 'messages' ? 'anthropic' : 'openai');
}
