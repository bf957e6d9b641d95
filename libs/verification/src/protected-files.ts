import type { Checkout } from '@crewline/workspace';
import ignore from 'ignore';
import { isRunnerSettings } from './test-files.ts';

/** The folder's tree, once the files that the user protects are as the job found them. */
export async function captureProtected(checkout: Checkout, base: string | null, patterns: string[]) {
  const tree = await checkout.capture();
  if (!base || patterns.length === 0) return { tree, restored: [] };
  const isProtected = protectedBy(patterns);
  // New tests may join protected ones, but no new settings, which would decide how those run.
  const undone = (await checkout.repository.changes(tree, base)).filter(
    ({ kind, path }) => isProtected(path) && (kind !== 'deleted' || isRunnerSettings(path)),
  );
  if (undone.length === 0) return { tree, restored: [] };
  await checkout.update(await checkout.repository.overlay(tree, undone));
  return { tree: await checkout.capture(), restored: undone.map(({ path }) => path) };
}

/** The patterns read as the lines of a .gitignore do. A file's or a folder's path also means just that. */
export function protectedBy(written: string[]): (path: string) => boolean {
  const patterns = written.map((pattern) =>
    pattern
      .trim()
      .replace(/^\.(\/|$)/, '/')
      .replace(/^\/$/, '*'),
  );
  const rules = ignore({ ignorecase: false, allowRelativePaths: true }).add(patterns);
  const paths = patterns.map((pattern) => pattern.replace(/^\/|\/$/g, ''));
  return (path) => {
    const { ignored, unignored } = rules.test(path);
    return ignored || (!unignored && paths.some((other) => path === other || path.startsWith(`${other}/`)));
  };
}

/** A pattern that matches nothing protects nothing, which its writer would want to know. */
export function protectionWarnings(patterns: string[], paths: string[]): string[] {
  return patterns
    .filter((pattern) => !pattern.trim().startsWith('!') && !paths.some(protectedBy([pattern])))
    .map(
      (pattern) => `No file is protected by ${pattern}: nothing matches it, read as a line of a .gitignore.`,
    );
}
