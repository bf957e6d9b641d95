// Runs first in each previewed page, and reports what the frame makes fail.
import { tell, type LIMITS } from './notices.ts';
import './storage.ts';

const cannot = (limit: keyof typeof LIMITS, detail = '') => tell({ limit, detail });

function watchCalls<Owner extends object>(
  owner: Owner,
  name: keyof Owner,
  onCall: (self: unknown) => void,
): void {
  owner[name] = new Proxy(owner[name] as Owner[keyof Owner] & (() => unknown), {
    apply: (method, self, args): unknown => (onCall(self), Reflect.apply(method, self, args)),
  });
}

const noteDownload = (element: unknown) =>
  element instanceof Element && element.closest('a[download]') && cannot('download');

watchCalls(IDBFactory.prototype, 'open', () => cannot('database'));
watchCalls(window, 'open', () => cannot('window'));
watchCalls(HTMLElement.prototype, 'click', noteDownload);
addEventListener('click', ({ target }) => noteDownload(target), true);
addEventListener('securitypolicyviolation', ({ blockedURI }) => cannot('address', blockedURI));
addEventListener('error', ({ message }) => cannot('error', message));
addEventListener('unhandledrejection', ({ reason }) => cannot('error', String(reason)));
window.Worker = new Proxy(Worker, {
  construct(Real, args: ConstructorParameters<typeof Worker>) {
    if (!/^(blob|data):/.test(String(args[0]))) cannot('worker');
    return new Real(...args);
  },
});
