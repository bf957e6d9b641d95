import type { IncomingHttpHeaders } from 'node:http';
import type { Forge, ForgeAccess, ForgeEvent, ForgeKind, IssueAddress } from './types.ts';

export declare function knownForge(host: string): ForgeKind | null;
export declare function gitUserFor(kind: ForgeKind): string;
export declare function parseIssueUrl(url: string): IssueAddress | null;
export declare function openForge(access: ForgeAccess, repositoryUrl: string, signal?: AbortSignal): Forge;
export declare function readWebhook(kind: ForgeKind, headers: IncomingHttpHeaders, body: Buffer, secret: string): ForgeEvent | null;
