import { useLayoutEffect, useState } from 'preact/hooks';

/** A value that outlives the components which show it. */
export class Shared<Value> {
  readonly #listeners = new Set<() => void>();

  constructor(private current: Value) {}

  get value(): Value {
    return this.current;
  }

  set value(next: Value) {
    this.current = next;
    for (const listener of this.#listeners) listener();
  }

  /** Returns a function that ends the listening. */
  listen(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }
}

export function useShared<Value>(shared: Shared<Value>): Value {
  const [, setSeen] = useState(() => ({ value: shared.value }));
  useLayoutEffect(() => {
    const look = () => setSeen((seen) => (seen.value === shared.value ? seen : { value: shared.value }));
    look();
    return shared.listen(look);
  }, [shared]);
  return shared.value;
}
