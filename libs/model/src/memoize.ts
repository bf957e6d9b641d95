/** Caches a value for each object, which must never change. It pays because each request repeats the earlier entries. */
export function memoize<Subject extends object, Value>(compute: (subject: Subject) => Value) {
  const known = new WeakMap<Subject, { value: Value }>();
  return (subject: Subject): Value => {
    let result = known.get(subject);
    if (!result) known.set(subject, (result = { value: compute(subject) }));
    return result.value;
  };
}
