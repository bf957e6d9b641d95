/** Works a value out once for each object, which must never change. Each request holds all earlier entries. */
export function memoize<Subject extends object, Value>(compute: (subject: Subject) => Value) {
  const known = new WeakMap<Subject, { value: Value }>();
  return (subject: Subject): Value => {
    let result = known.get(subject);
    if (!result) known.set(subject, (result = { value: compute(subject) }));
    return result.value;
  };
}
