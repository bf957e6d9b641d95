import assert from 'node:assert/strict';
import { program } from '../../src/acceptance/program.ts';

const script = program(['node', 'slug.js']);

const prints = (results: Record<string, string>) => async () => {
  for (const [given, result] of Object.entries(results)) assert.equal(await script.prints([given]), result);
};

export default {
  'joins words': prints({ 'Top 10 Tips': 'top-10-tips', 'a.b  c': 'a-b-c' }),
  'has no hyphen at the ends': prints({ '  (draft) ': 'draft' }),
};
