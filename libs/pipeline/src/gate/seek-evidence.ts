// What is missing goes once to whoever can supply it.
import type { BuildChange } from '../job/change.ts';
import { canAskTester } from '../job/lookups.ts';
import { sendToBuilder } from '../tasks/own-tasks.ts';
import { askTester } from '../tester/tester.ts';
import { moreTestsRequest } from '../tester/tester-text.ts';
import { evidenceRequest } from './evidence-text.ts';
import { shortfallOf, type Shortfall } from './shortfall.ts';

/** False if there is nobody left to ask. */
export function askForEvidence(change: BuildChange): boolean {
  const { state } = change;
  const shortfall = shortfallOf(state);
  const { unchecked, lacksEvidence, flaky, testerUnrun } = shortfall;
  const lacksTests =
    !state.verification.isBlocked &&
    (unchecked.length + flaky.length + testerUnrun.length > 0 || lacksEvidence);
  if (!canAskTester(state)) return askCoder(change, shortfall, lacksTests);
  const onlyWeakened = { ...shortfall, unchecked: [], lacksEvidence: false, flaky: [], testerUnrun: [] };
  return askForMoreTests(change, shortfall, lacksTests) || askCoder(change, onlyWeakened, false);
}

function askForMoreTests(change: BuildChange, shortfall: Shortfall, lacksTests: boolean): boolean {
  const { gate, verification } = change.state;
  const hasNews =
    lacksTests ||
    verification.unnoticed.length > 0 ||
    shortfall.weakened.some(({ isProjects }) => isProjects);
  // A coder who has seen a test's inputs can pass it without being right.
  const shown = gate.revealed;
  if (shown.length === 0 && (!hasNews || gate.askedTester)) return false;
  const request = moreTestsRequest(change.state, shown, gate.askedTester ? null : shortfall);
  gate.askedTester ||= hasNews;
  gate.revealed = [];
  askTester(change, 'more', request);
  return true;
}

function askCoder(change: BuildChange, shortfall: Shortfall, lacksTests: boolean): boolean {
  const { state } = change;
  if (state.gate.askedCoder || state.tasks.length === 0) return false;
  if (!lacksTests && shortfall.weakened.length === 0) return false;
  state.gate.askedCoder = true;
  state.stage = { kind: 'repairing', after: 'checks' };
  change.announce(
    'The checks pass, but do not yet show that the work is right. A coder gets one try at tests that do.',
    {
      event: 'evidence_sought',
    },
  );
  sendToBuilder(change, evidenceRequest(shortfall, state.tasks.at(-1)?.result ?? ''));
  return true;
}
