// A browser allows six connections to a host, and a live view takes two. So only the window that was used last holds
// streams. Others that are in view ask every second, and hidden ones rest.
import { Shared } from './shared.ts';

export const logMode = new Shared<'streams' | 'polls' | 'rests'>('rests');

const windows = new BroadcastChannel('crewline-streams');

function setMode(mode: typeof logMode.value): void {
  const next = document.hidden ? 'rests' : mode;
  if (next !== logMode.value) logMode.value = next;
}

function claimStreams(): void {
  setMode('streams');
  if (!document.hidden) windows.postMessage('mine');
}

windows.addEventListener('message', () => setMode('polls'));
addEventListener('focus', claimStreams);
document.addEventListener('visibilitychange', claimStreams);
claimStreams();
