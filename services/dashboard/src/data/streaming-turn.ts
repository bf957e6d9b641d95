// A browser allows six connections to a host, and a live view takes two. So only the window that was used last holds
// streams. Others that are in view ask every second, and hidden ones rest.
import { Shared } from './shared.ts';

export const following = new Shared<'streams' | 'polls' | 'rests'>('rests');

const windows = new BroadcastChannel('crewline-streams');

function become(way: typeof following.value): void {
  const next = document.hidden ? 'rests' : way;
  if (next !== following.value) following.value = next;
}

function takeTurn(): void {
  become('streams');
  if (!document.hidden) windows.postMessage('mine');
}

windows.addEventListener('message', () => become('polls'));
addEventListener('focus', takeTurn);
document.addEventListener('visibilitychange', takeTurn);
takeTurn();
