import { forgeKinds } from '@crewline/contracts';
import type { IncomingHttpHeaders } from 'node:http';
import * as z from 'zod';
import { httpUrl, repositoryPath } from './addresses.ts';
import { Api } from './api.ts';
import { hasMarker } from './bodies.ts';
import { BadPayload, BadSignature, ForgeError } from './errors.ts';
import { gitea } from './gitea.ts';
import { github } from './github.ts';
import { gitlab } from './gitlab.ts';
import type { Provider } from './provider.ts';
import { Repository } from './repository.ts';
import type { Forge, ForgeAccess, ForgeEvent, ForgeKind, IssueAddress } from './types.ts';

const providers: Record<ForgeKind, Provider> = { github, gitlab, gitea };

const ISSUE_PATH = /^((?:\/[^/]+){2,}?)\/(-\/issues|-\/work_items|issues)\/([1-9]\d{0,14})\/?$/;

export function knownForge(host: string): ForgeKind | null {
  return forgeKinds.find((kind) => providers[kind].hosts.includes(host.toLowerCase())) ?? null;
}

/** The user name that goes with a token for git over HTTP. */
export function gitUserFor(kind: ForgeKind): string {
  return providers[kind].gitUser;
}

export function parseIssueUrl(text: string): IssueAddress | null {
  const url = httpUrl(text);
  const [, path, section = '', number] = ISSUE_PATH.exec(url?.pathname ?? '') ?? [];
  // GitLab's `/groups/NAME/-/work_items/1` is an epic, which has no repository.
  if (!url || !path || (path.startsWith('/groups/') && section.startsWith('-'))) return null;
  return { repositoryUrl: url.origin + path, number: Number(number) };
}

/** It sends nothing yet, and throws `ForgeError` if an address or the token cannot be right. */
export function openForge(access: ForgeAccess, repositoryUrl: string, signal?: AbortSignal): Forge {
  const provider = providers[access.kind];
  const { name, tokenNeeds, pageSize } = provider;
  const webUrl = httpUrl(access.url);
  if (!webUrl) throw new ForgeError(`The address of ${name} must start with https:// or http://.`);
  const token = access.token?.trim() || null;
  if (token && /[^!-~]/.test(token)) {
    throw new ForgeError(
      `The token for ${webUrl.host} holds a space or an unusual character. Copy it again.`,
    );
  }
  const path = repositoryPath(repositoryUrl, webUrl, provider.hasSubgroups);
  const url = provider.apiUrl(webUrl.origin + webUrl.pathname.replace(/\/+$/, ''));
  const api = new Api({ name, url, token, tokenNeeds, pageSize, signal });
  return new Repository(provider.connect(api, path), provider.maxBodyCharacters);
}

/** GitHub sends a form unless it is told to send JSON. */
function parsePayload(body: Buffer): unknown {
  const text = body.toString();
  return JSON.parse(text.startsWith('payload=') ? (new URLSearchParams(text).get('payload') ?? '') : text);
}

/** Throws `BadSignature` or `BadPayload`. Null for an event that means nothing to us. */
export function readWebhook(
  kind: ForgeKind,
  headers: IncomingHttpHeaders,
  body: Buffer,
  secret: string,
): ForgeEvent | null {
  const provider = providers[kind];
  if (!secret || !provider.isSigned(headers, body, secret)) {
    throw new BadSignature(
      `The webhook's signature is missing or wrong. Set the same secret here and in ${provider.name}.`,
    );
  }
  try {
    const event = provider.readEvent(headers, parsePayload(body));
    return event?.type === 'commented' && hasMarker(event.text) ? null : event;
  } catch (error) {
    if (error instanceof SyntaxError) {
      throw new BadPayload("The webhook's body is not JSON. Set its content type to application/json.");
    }
    if (!(error instanceof z.ZodError)) throw error;
    const field = error.issues[0]?.path.join('.') || 'form';
    throw new BadPayload(
      `The webhook's body has an unexpected ${field}. Check that it comes from ${provider.name}.`,
    );
  }
}
