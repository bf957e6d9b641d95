import { expect, test } from 'vitest';
import { requirementsNamedIn } from './requirement-ids.ts';

const KNOWN = ['FR-1', 'FR-2', 'FR-2.1', 'FR-12'];

test.each([
  ['a.test.js > FR-2 subtracts', ['FR-2']],
  ['tests/test_a.py::test_fr_2_subtracts[3-1]', ['FR-2']],
  ['calc > TestFR2Subtracts/negative', ['FR-2']],
  ['CalcTest.testFr12Subtracts', ['FR-12']],
  ['tests::fr02_subtracts', ['FR-2']],
  ['a.test.js > subtracts (fr 2)', ['FR-2']],
  ['a.test.js > FR–2.1 rounds', ['FR-2.1']],
  ['test_fr_1_3_items', ['FR-1']],
  ['fr1.test.js > adds', ['FR-1']],
  ['a.test.js > FR-1 to FR-12 > FR-2 subtracts', ['FR-2']],
  ['a.test.js > FR-1, FR-2 work', ['FR-1', 'FR-2']],
  ['a.test.js > FR-21 is unknown', []],
  ['a.test.js > NFR-1 is quick', []],
  ['a.test.js > xfr 2', []],
])('%s is a test of %j', (name, ids) => expect(requirementsNamedIn(name, KNOWN)).toEqual(ids));
