// A frame with no origin has no storage, so this stands in for it.
// The items live in the frame's name, which outlasts a reload and a link to another page of the app.
import { tell } from './notices.ts';

type Items = Record<string, string>;
const AREAS = ['localStorage', 'sessionStorage'] as const;

function restore(): Record<string, Items> {
  try {
    return { ...(JSON.parse(window.name) as Record<string, Items>) };
  } catch {
    return {};
  }
}

const saved = restore();
for (const area of AREAS) {
  const items = new Map(Object.entries(saved[area] ?? {}));
  const save = () => {
    saved[area] = Object.fromEntries(items);
    window.name = JSON.stringify(saved);
    tell({ saved: window.name });
    return true;
  };
  const put = (key: unknown, value: unknown) => (items.set(String(key), String(value)), save());
  const remove = (key: unknown) => (items.delete(String(key)), save());
  const methods = {
    getItem: (key: unknown) => items.get(String(key)) ?? null,
    setItem: (key: unknown, value: unknown) => void put(key, value),
    removeItem: (key: unknown) => void remove(key),
    clear: () => void (items.clear(), save()),
    key: (index: number) => [...items.keys()][index] ?? null,
    get length() {
      return items.size;
    },
  };
  const storage = new Proxy(methods, {
    get: (_, key): unknown => (key in methods ? Reflect.get(methods, key) : items.get(String(key))),
    set: (_, key, value) => put(key, value),
    deleteProperty: (_, key) => remove(key),
    has: (_, key) => key in methods || items.has(String(key)),
    ownKeys: () => [...items.keys()],
    getOwnPropertyDescriptor: (_, key) =>
      items.has(String(key))
        ? { value: items.get(String(key)), enumerable: true, configurable: true, writable: true }
        : undefined,
  });
  Object.defineProperty(window, area, { value: storage, configurable: true });
}
