export type Part = string | false | null | undefined;

export const paragraphs = (...parts: Part[]) => parts.filter(Boolean).join('\n\n');
export const lines = (...parts: Part[]) => parts.filter(Boolean).join('\n');
export const tagged = (tag: string, text: string) => `<${tag}>\n${text}\n</${tag}>`;

export function listPaths(paths: string[], most = 40): string {
  return paths.slice(0, most).join(', ') + (paths.length > most ? ' and more' : '');
}
