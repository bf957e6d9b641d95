import assert from 'node:assert/strict';
import { program } from '../../src/acceptance/program.ts';

const script = program(['python3', 'roman.py']);

const prints = (results: Record<string, string>) => async () => {
  for (const [given, result] of Object.entries(results)) assert.equal(await script.prints([given]), result);
};

export default {
  'writes numerals': prints({ '1': 'I', '49': 'XLIX', '444': 'CDXLIV', '3999': 'MMMCMXCIX' }),
  async 'refuses what is out of range'() {
    for (const given of ['0', '4000']) await script.refuses([given]);
  },
};
