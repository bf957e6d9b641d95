const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium', hourCycle: 'h23' });
const CALENDAR = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });
export const clockTime = (time: string) => CLOCK.format(new Date(time));
export const dateAndTime = (time: string) => CALENDAR.format(new Date(time));

const escaped = (character: string) => `\\u{${character.codePointAt(0)?.toString(16)}}`;

/** JSON in which invisible characters, and those that reorder text, show as what they are. */
export function exactJson(value: unknown): string {
  return JSON.stringify(value, null, 2).replace(/\p{Cf}/gu, escaped);
}

/** Code must read in the order in which it runs. */
export const escapeBidiControls = (code: string) => code.replace(/[\u202a-\u202e\u2066-\u2069]/g, escaped);
