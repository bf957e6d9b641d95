import { Parser, type Result } from 'tap-parser';
import type { TestResult } from './ecosystem.ts';

/**
 * The tests in a stream of the Test Anything Protocol. Within a subtest, the plain points are its assertions, whose
 * number and text vary with the code, so they count towards the subtest alone.
 */
export function readTap(text: string): TestResult[] {
  const results: TestResult[] = [];
  function listen(parser: Parser, above: string[]): void {
    let closesSubtest = false;
    parser.on('child', (child: Parser) => {
      closesSubtest = true;
      listen(child, [...above, child.name]);
    });
    parser.on('assert', ({ name, ok, skip, todo }: Result) => {
      const isSkipped = Boolean(skip || todo);
      if (closesSubtest || above.length === 0 || isSkipped) {
        const status = isSkipped ? 'skipped' : ok ? 'passed' : 'failed';
        results.push({ name: [...above, name.trim() || 'unnamed'].join(' > '), status });
      }
      closesSubtest = false;
    });
  }
  const parser = new Parser();
  listen(parser, []);
  parser.end(`${text}\n`);
  return results;
}
