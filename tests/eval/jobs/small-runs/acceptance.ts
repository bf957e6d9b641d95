import assert from 'node:assert/strict';
import { program } from '../../src/acceptance/program.ts';

const script = program(['python3', 'rle.py']);

const prints = (results: Record<string, string>) => async () => {
  for (const [given, result] of Object.entries(results)) assert.equal(await script.prints([given]), result);
};

export default {
  'counts runs': prints({ x: 'x1', aabbaa: 'a2b2a2', zzzzzzzzzzzz: 'z12' }),
  'tells cases apart': prints({ aAA: 'a1A2' }),
};
