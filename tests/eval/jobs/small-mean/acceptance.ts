import assert from 'node:assert/strict';
import { program } from '../../src/acceptance/program.ts';

const script = program(['python3', 'stats.py']);

const prints = (results: Record<string, string>) => async () => {
  for (const [given, result] of Object.entries(results)) assert.equal(await script.prints([], given), result);
};

export default {
  'sums numbers up': prints({ '10\n-4\n9\n': 'min=-4 max=10 mean=5.00', '7': 'min=7 max=7 mean=7.00' }),
  'skips blank lines': prints({ '1\n\n2\n': 'min=1 max=2 mean=1.50' }),
};
