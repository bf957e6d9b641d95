export type { Bill, ModelAttempt, ModelOutcome, ModelRequest } from './attempt.ts';
export { callModel } from './call-model.ts';
export { LONGEST_WAIT_MS } from './failure/rate-limits.ts';
export { effectiveProfile, endpointProfileSchema, type EndpointProfile } from './profile.ts';
export { shortId } from './provider-data.ts';
export { providerName } from './provider-name.ts';
export { estimateRequestTokens } from './usage.ts';
