// From a server's tools and results to ours.
import { clipText, type Impact, type McpTool, type ToolResult } from '@crewline/contracts';
import type { CallToolResult, ContentBlock, Tool } from '@modelcontextprotocol/client';
import { createHash } from 'node:crypto';

const NAME_CHARACTERS = 64;
const DESCRIPTION_CHARACTERS = 2_000;
const RESULT_CHARACTERS = 12_000;

export interface Offer {
  tool: McpTool;
  /** As the server listed it, under its own name. */
  listed: Tool;
}

export function offersOf(server: string, tools: Tool[], isTrusted: boolean): Offer[] {
  const distinct = [...new Map(tools.map((tool) => [tool.name, tool])).values()];
  const safe = (name: string) => `${server}__${name.replace(/[^\w-]/gu, '_')}`;
  const safeNames = distinct.map(({ name }) => safe(name));
  const command: Impact = {
    kind: 'command',
    reversible: false,
    bounded: true,
    idempotent: false,
    ...(!isTrusted && { asksFirst: true }),
  };
  return distinct.map((listed) => {
    const { name: ownName, title, description, inputSchema, annotations } = listed;
    const plain = safe(ownName);
    // A name that needed no change keeps it. The digest makes the others the same in every process.
    const clashes =
      plain !== `${server}__${ownName}` && safeNames.indexOf(plain) !== safeNames.lastIndexOf(plain);
    const tool: McpTool = {
      server,
      name: clashes || plain.length > NAME_CHARACTERS ? withDigest(plain, ownName) : plain,
      description: clipText(description ?? title ?? ownName, DESCRIPTION_CHARACTERS),
      parameters: inputSchema,
      impact: annotations?.readOnlyHint ? { kind: 'query' } : command,
    };
    return { tool, listed };
  });
}

function withDigest(name: string, ownName: string): string {
  const suffix = `_${createHash('sha256').update(ownName).digest('hex').slice(0, 8)}`;
  return name.slice(0, NAME_CHARACTERS - suffix.length) + suffix;
}

export function resultOf({ content, structuredContent, isError }: CallToolResult): ToolResult {
  const parts = content.map(textOf);
  if (structuredContent !== undefined && !content.some(({ type }) => type === 'text'))
    parts.push(JSON.stringify(structuredContent));
  const text =
    parts.join('\n') || (isError ? 'The tool failed, and did not say why.' : 'Done, with no output.');
  return { ok: !isError, content: text };
}

export function capped({ ok, content }: ToolResult): ToolResult {
  return { ok, content: clipText(content, RESULT_CHARACTERS) };
}

function textOf(block: ContentBlock): string {
  switch (block.type) {
    case 'text':
      return block.text;
    case 'resource':
      return 'text' in block.resource
        ? block.resource.text
        : `[${block.resource.uri} is not text, and is left out]`;
    case 'resource_link':
      return `${block.name}: ${block.uri}`;
    case 'image':
    case 'audio':
      return `[${block.mimeType} is not text, and is left out]`;
  }
}
