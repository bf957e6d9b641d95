import { XMLParser } from 'fast-xml-parser';
import * as z from 'zod';
import type { TestResult } from './ecosystem.ts';

export interface JunitCase {
  className: string;
  name: string;
  status: TestResult['status'];
}

const parser = new XMLParser({
  ignoreAttributes: false,
  attributeNamePrefix: '@',
  isArray: (name) => /^test(suites?|case)$/.test(name),
  // What tests print is large, and is never read.
  stopNodes: ['*.system-out', '*.system-err', '*.failure', '*.error'],
});

const element = z.record(z.string(), z.unknown());
const elements = z.array(element.catch({})).catch([]);
const text = z.string().catch('');

/** The cases of a JUnit XML report, in suites of any depth. A report that cannot be parsed has none. */
export function readJunit(xml: string): JunitCase[] {
  try {
    return casesIn(element.parse(parser.parse(xml, true)));
  } catch {
    return [];
  }
}

function casesIn(suite: Record<string, unknown>): JunitCase[] {
  return [
    ...elements.parse(suite.testcase).map((test) => ({
      className: text.parse(test['@classname'] ?? suite['@name']),
      name: text.parse(test['@name']),
      status: statusOf(test),
    })),
    ...[...elements.parse(suite.testsuites), ...elements.parse(suite.testsuite)].flatMap(casesIn),
  ];
}

function statusOf(test: Record<string, unknown>): TestResult['status'] {
  if ('failure' in test || 'error' in test) return 'failed';
  const wasLeftOut = test['@status'] === 'notrun' || test['@result'] === 'skipped';
  return 'skipped' in test || wasLeftOut ? 'skipped' : 'passed';
}
