import { picturesIn } from '@crewline/contracts';
import { expect, test } from 'vitest';
import { fitHistory, noCompaction } from './compaction.ts';

const picture = (name) => ({ id: name, name, mediaType: 'image/png', width: 1, height: 1 });
const turn = (name) => [
  { role: 'assistant', content: '', calls: [{ id: name, name: 'look', arguments: {} }] },
  { role: 'tool', callId: name, ok: true, content: 'x'.repeat(500), pictures: [picture(name)] },
];
const measure = (history) =>
  history.reduce((sum, entry) => sum + entry.content.length + 10_000 * picturesIn(entry).length, 0);

function sent(turns, room) {
  const history = [{ role: 'user', content: 'Go.', pictures: [picture('mock-up')] }, ...turns.flatMap(turn)];
  let fit = { kind: 'mask', compaction: noCompaction };
  while (fit.kind === 'mask') fit = fitHistory(history, fit.compaction, room, measure);
  expect(fit.history.filter(({ content }) => content.includes('x'.repeat(500)))).toHaveLength(turns.length);
  return fit.history.flatMap(picturesIn).map(({ name }) => name);
}

test.for([
  [50_000, ['mock-up', 'a', 'b', 'c']],
  [25_000, ['mock-up', 'c']],
  [15_000, ['mock-up']],
  [5_000, []],
])("with room for %i, pictures go before any text does, and the user's last", ([room, names]) => {
  expect(sent(['a', 'b', 'c'], room)).toEqual(names);
});

test('a request holds at most 20 pictures', () => {
  expect(
    sent(
      Array.from({ length: 20 }, (_, index) => `p${index}`),
      Infinity,
    ),
  ).toEqual(['mock-up', 'p19']);
});
