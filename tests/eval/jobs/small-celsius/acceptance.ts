import assert from 'node:assert/strict';
import { program } from '../../src/acceptance/program.ts';

const script = program(['python3', 'temp.py']);

const prints = (results: Record<string, string>) => async () => {
  for (const [given, result] of Object.entries(results)) assert.equal(await script.prints([given]), result);
};

export default {
  'converts whole numbers': prints({ '100': '212.0', '0': '32.0', '-40': '-40.0' }),
  'converts a fraction': prints({ '37.5': '99.5' }),
};
