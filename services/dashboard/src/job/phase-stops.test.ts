import { expect, test } from 'vitest';
import { phaseStops } from './phase-stops.ts';

const reviewed = { phases: ['prd', 'architect', 'reviewer'], planningPhase: 'architect' };
const quick = { phases: ['coder'], planningPhase: null };

test.for([
  [reviewed, 'prd', 0, 'phase_started', '[prd] architect coder reviewer checks'],
  [reviewed, 'architect', 0, 'phase_started', 'prd [architect] coder reviewer checks'],
  [reviewed, 'architect', 1, 'phase_started', 'prd architect [coder] reviewer checks'],
  [reviewed, 'reviewer', 1, 'phase_started', 'prd architect coder [reviewer] checks'],
  [reviewed, 'reviewer', 1, 'verifying', 'prd architect coder reviewer [checks]'],
  [quick, 'coder', 1, 'repair_started', '[coder] checks'],
])('%j in phase %s with %i tasks, after %s, is at %s', ([pipeline, phase, tasks, event, line]) => {
  const job = { ...pipeline, phase, tasks: Array.from({ length: tasks }) };
  const { stops, at } = phaseStops(job, [{ metadata: { event } }]);
  expect(stops.map((name, index) => (index === at ? `[${name}]` : name)).join(' ')).toBe(line);
});
