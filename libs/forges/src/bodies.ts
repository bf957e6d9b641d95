// The text that is sent to a forge: its hidden marker, and its length.
import { oneLine } from '@crewline/contracts';

const MARKER_START = '<!-- crewline:';
const CLIPPED = '\n\n_The rest is left out, since it is longer than this forge allows._';
/** Every forge allows 255, of which a draft's prefix takes some. */
const MAX_TITLE_CHARACTERS = 240;

export const markerFor = (id: string) => `${MARKER_START}${encodeURIComponent(id)} -->`;

/** A marker counts only at the very start, since a person's reply that quotes our comment holds it too. */
export const hasMarker = (body: string) => body.startsWith(MARKER_START);

export const fitTitle = (title: string) => oneLine(title, MAX_TITLE_CHARACTERS);

export function fitBody(body: string, characters: number): string {
  if (body.length <= characters) return body;
  const kept = body.slice(0, characters - CLIPPED.length);
  // A cut within a word could turn one issue's number into another's.
  const end = Math.max(kept.lastIndexOf('\n'), kept.lastIndexOf(' '));
  return (end > kept.length - 200 ? kept.slice(0, end) : kept.replace(/[\ud800-\udbff]$/, '')) + CLIPPED;
}
