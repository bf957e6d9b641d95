import { limits } from './limits.ts';

const MAX_SHOWN_LINES = 30;
/** Scoring a larger file would hold up the executor's other work for seconds. */
const MAX_SCORED_CHARACTERS = 2_000_000;

function trigrams(line: string): string[] {
  const text = ` ${line.trim().slice(0, limits.matchColumns).toLowerCase()} `;
  return Array.from({ length: text.length - 2 }, (_, index) => text.slice(index, index + 3));
}

/** The stretch of `text` that is most like `wanted`, with a line around it. Null if nothing is alike. */
export function nearestLines(text: string, wanted: string): { first: number; lines: string[] } | null {
  if (text.length > MAX_SCORED_CHARACTERS) return null;
  const wantedLines = wanted.trim().split('\n').slice(0, MAX_SHOWN_LINES);
  const wantedTrigrams = new Set(wantedLines.flatMap(trigrams));
  const lines = text.replace(/\r?\n$/, '').split(/\r?\n/);
  const scores = lines.map((line) => {
    const own = new Set(trigrams(line));
    const shared = [...own].filter((trigram) => wantedTrigrams.has(trigram)).length;
    return shared === 0 ? 0 : shared ** 2 / own.size;
  });

  let best = { score: 0, last: 0 };
  let score = 0;
  for (const [last, added] of scores.entries()) {
    score += added - (scores[last - wantedLines.length] ?? 0);
    if (score > best.score) best = { score, last };
  }
  if (best.score === 0) return null;
  const from = Math.max(best.last - wantedLines.length, 0);
  return {
    first: from + 1,
    lines: lines.slice(from, best.last + 2).map((line) => line.slice(0, limits.matchColumns)),
  };
}
