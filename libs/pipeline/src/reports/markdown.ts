// Text from users and models goes through these, so that it cannot change a report's structure.
import { printable } from '@crewline/contracts';

function backticks(text: string, fewest: number): string {
  let longest = 0;
  for (const [run] of text.matchAll(/`+/g)) longest = Math.max(longest, run.length);
  return '`'.repeat(Math.max(fewest, longest + 1));
}

export function fenced(text: string, language = 'text'): string {
  const fence = backticks(text, 3);
  return `${fence}${language}\n${printable(text)}\n${fence}`;
}

export function code(text: string): string {
  const line = printable(text).replaceAll('\n', ' ');
  const ticks = backticks(line, 1);
  return ticks.length > 1 ? `${ticks} ${line} ${ticks}` : `\`${line}\``;
}

export function plain(text: string): string {
  return printable(text)
    .replace(/\s+/g, ' ')
    .replace(/[\\`*<[\]]|\b_|_\b/g, '\\$&');
}

/** Like `plain`, but what is in single backticks stays code. */
export function prose(text: string): string {
  return text
    .split(/(?<!`)`([^`]+)`(?!`)/)
    .map((part, index) => (index % 2 === 1 ? code(part) : plain(part)))
    .join('');
}

export function table(head: string[], rows: string[][]): string {
  const line = (cells: string[]) =>
    `| ${cells.map((cell) => cell.replaceAll('|', '\\|') || '-').join(' | ')} |`;
  return [head, head.map(() => '---'), ...rows].map(line).join('\n');
}

export function bullets(items: string[]): string {
  return items.map((item) => `- ${item}`).join('\n');
}

/** A section with no body is left out. */
export function section(title: string, ...blocks: (string | false)[]): string {
  const body = blocks.filter(Boolean);
  return body.length > 0 ? [`## ${title}`, ...body].join('\n\n') : '';
}

export function page(title: string, ...blocks: (string | false)[]): string {
  return `${[`# ${title}`, ...blocks].filter(Boolean).join('\n\n')}\n`;
}

export const shortCommit = (commit: string | null) => (commit ? code(commit.slice(0, 7)) : '');
