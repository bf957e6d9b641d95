/** What a test's parameters may put into its name that differs from run to run. */
const CHANGING: [RegExp, string][] = [
  [/\b[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}\b/gi, '<uuid>'],
  [/\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d\.\d+/g, '<time>'],
  // Python's and Java's default way to print an object, and Java's to print a lambda.
  [/ at 0x[\da-f]+/gi, ''],
  [/(?<=[\w;]|\[[A-Z])@[\da-f]{5,8}\b(?!\.\w)/g, ''],
  [/(?<=\$\$Lambda)(\$\d+)?\/(0x)?[\da-f]+/g, ''],
];

export function stableName(name: string): string {
  return CHANGING.reduce((result, [pattern, mark]) => result.replace(pattern, mark), name);
}
