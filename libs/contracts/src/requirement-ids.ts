const ID = /(?:(?<![A-Za-z])(?:test)?(?:fr|Fr|FR)|(?<=[a-z])F[Rr])[\s\p{Pd}_]?0*(\d+)((?:[._]\d+)*)/gu;

/** `fr1`, `FR-01` and `1` all mean FR-1. */
export function requirementId(written: string): string {
  return written.trim().replace(/^(?:FR[\s\p{Pd}_]?)?0*(\d)/iu, 'FR-$1');
}

/** The known requirements that a test's name holds, in any spelling. The innermost part of the name with an id decides. */
export function requirementsNamedIn(name: string, known: string[]): string[] {
  for (const part of name.split(/ > |::|\//).toReversed()) {
    const found = [...part.matchAll(ID)].flatMap(([, first, rest = '']) => {
      const numbers = `${first}${rest}`.split(/[._]/);
      const readings = numbers.map((_, index) => `FR-${numbers.slice(0, index + 1).join('.')}`);
      return readings.findLast((id) => known.includes(id)) ?? [];
    });
    if (found.length > 0) return [...new Set(found)];
  }
  return [];
}
