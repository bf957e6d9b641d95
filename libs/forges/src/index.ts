export { BadPayload, BadSignature, ForgeError } from './errors.ts';
export { gitUserFor, knownForge, openForge, parseIssueUrl, readWebhook } from './forges.ts';
export { inertMarkdown, inertText } from './inert-text.ts';
export { type CommentedEvent, type Forge, type ForgeEvent, type ForgeKind, type Issue } from './types.ts';
