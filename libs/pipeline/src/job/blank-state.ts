import { noFindings } from '@crewline/contracts';
import type { BuildState } from './state.ts';

/** What a build knows about its evidence before any work is done. */
export function initialEvidence() {
  return {
    tester: null,
    addedChecks: [],
    testEdits: [],
    remarks: {},
    review: { findings: [], returns: 0, head: null },
    verification: { ...noFindings(), status: 'pending', head: null, commit: null, repairs: 0 },
    gate: {
      askedTester: false,
      askedCoder: false,
      revealed: [],
      disputed: [],
      corrections: [],
      corrected: [],
      suspects: [],
      failedOn: { head: null, tests: [] },
      owed: [],
      isRepeat: false,
    },
  } satisfies Partial<BuildState>;
}
