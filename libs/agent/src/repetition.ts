import { withoutNoise, type HistoryEntry } from '@crewline/contracts';

export const REPETITION_NUDGE =
  'You have made the same calls with the same results three times, and nothing has changed. ' +
  'Do something different. If you cannot go on, call task_complete and say what blocks you.';

const NUDGE_AT = 3;
const STOP_AT = 5;
const LONGEST_CYCLE = 3;

/** Whether a run goes round in circles: the same turn, or the same two or three turns, over and over. */
export function progressOf(history: readonly HistoryEntry[]): 'moving' | 'nudge' | 'stuck' {
  // Nearly always the latest turn repeats none, and the older ones need no look.
  const [latest = '', ...before] = latestTurns(history, LONGEST_CYCLE + 1).turns;
  if (!before.includes(latest)) return 'moving';

  const { turns, turnsSinceNudge } = latestTurns(history, STOP_AT * LONGEST_CYCLE);
  let rounds = 1;
  for (let cycle = 1; cycle <= LONGEST_CYCLE; cycle++) {
    let same = 0;
    while (same + cycle < turns.length && turns[same] === turns[same + cycle]) same++;
    rounds = Math.max(rounds, 1 + Math.floor(same / cycle));
    if (rounds >= STOP_AT) return 'stuck';
    if (rounds >= NUDGE_AT) return turnsSinceNudge <= same ? 'moving' : 'nudge';
  }
  return 'moving';
}

/** A signature for each turn, newest first, back to the last time that someone else spoke. */
function latestTurns(history: readonly HistoryEntry[], most: number) {
  const turns: string[] = [];
  let turnsSinceNudge = Infinity;
  let results: string[] = [];
  for (let index = history.length - 1; turns.length < most; index--) {
    const entry = history[index];
    if (!entry || (entry.role === 'user' && entry.content !== REPETITION_NUDGE)) break;
    if (entry.role === 'user') turnsSinceNudge = Math.min(turnsSinceNudge, turns.length);
    else if (entry.role === 'tool') results.push(withoutNoise(entry.content));
    else {
      turns.push(JSON.stringify([entry.calls.map((call) => [call.name, call.arguments]), results.sort()]));
      results = [];
    }
  }
  return { turns, turnsSinceNudge };
}
