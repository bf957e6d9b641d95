import { expect, test } from 'vitest';
import { builderGaps } from '../gate/remarks.ts';
import { cannotBeBuilt, findingsIn } from './documents.ts';

test.each([
  ['No findings.', []],
  ['# Review\n\n**No findings.**\n', []],
  ['## Security\nNone.\n\n---\n## Bugs\n- No issues found', []],
  ['## Security\nNo findings.\n## Bugs\nIt crashes on 0.', ['It crashes on 0.']],
  ['No findings.\n## It crashes on 0', ['## It crashes on 0']],
  ['1. a.js: one\n   in two lines\n2) b.js: two', ['a.js: one in two lines', 'b.js: two']],
])('the review %j finds %j', (review, findings) => expect(findingsIn(review)).toEqual(findings));

test.each([
  ['Cannot be built: no code shrinks every file.', [], true],
  ["**This idea can't be done.**", [], true],
  ['No program can do that.', ['All of it'], true],
  ['# Shrinker\n## Purpose\nShrinking every file cannot be done, so it shrinks text.', ['Every file'], false],
])('the specification %j with the gaps %j ends the job: %s', (text, gaps, ends) =>
  expect(cannotBeBuilt(text, gaps)).toBe(ends),
);

const task = (number, result, more = {}) => ({
  number,
  attempt: 1,
  result,
  stage: 'succeeded',
  changedCode: true,
  ...more,
});

test.each([
  ['Wrote it. div and mod are NOT implemented.', 1],
  ['Export is still a stub.', 1],
  ["I couldn't fix the rounding.", 1],
  ['Not implemented: the undo key', 1],
  ['Implemented mod, which was not implemented before.', 0],
  ['Unknown routes answer 501 Not Implemented.', 0],
  ['A todo that is not done shows [ ].', 0],
  ['The port is hard-coded to 3000, as asked.', 0],
])('%j admits %i gaps', (result, count) =>
  expect(builderGaps({ earlierGaps: [], tasks: [task(1, result)], remarks: {} })).toHaveLength(count),
);

test.each([
  [{ isRepair: true }, []],
  [{ isRepair: true, changedCode: false }, ['No div']],
  [{ isRepair: false }, ['No div']],
])("after a task that is %j, a coder's gap leaves %j", (later, gaps) => {
  const remarks = { 'task-1': { assumptions: [], gaps: ['No div'] } };
  expect(
    builderGaps({ earlierGaps: [], tasks: [task(1, 'Done.'), task(2, 'Done.', later)], remarks }),
  ).toEqual(gaps);
});
