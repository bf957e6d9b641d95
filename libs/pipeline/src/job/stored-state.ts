import type { JobState } from './state.ts';

/** State as any release has stored it, in today's shape. */
export function readStoredState(stored: object): JobState {
  const state = stored as Omit<JobState, 'leftOut' | 'steeringHeard'>;
  return { leftOut: [], steeringHeard: state.steering.length, ...state };
}
