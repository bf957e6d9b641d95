import { readFileSync } from 'node:fs';

/** The rows, as cells, of each table in a page of docs/ whose first column has this heading. */
export function tableRows(page: string, heading: string): string[][] {
  const cellsOf = (line: string) =>
    line
      .split('|')
      .slice(1, -1)
      .map((cell) => cell.trim());
  return readFileSync(`docs/${page}.md`, 'utf8')
    .split('\n\n')
    .map((block) => block.trim().split('\n').map(cellsOf))
    .filter(([header]) => header?.[0] === heading)
    .flatMap((rows) => rows.slice(2));
}

export const quoted = (cell: string) => cell.split('`').filter((_, at) => at % 2 === 1);
