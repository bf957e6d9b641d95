import { describe, expect, it } from 'vitest';
import { readJunit } from './junit.ts';
import { readTestResults } from './test-results.ts';

describe('JUnit reports', () => {
  it('reads nested suites, and is not misled by what tests print', () => {
    const xml = `<?xml version="1.0"?><testsuites><testsuite name="Outer"><testsuite name="Inner">
      <testcase name="a &lt; 1"><system-out><![CDATA[</system-out><failure/><testcase name="x"/>]]></system-out></testcase>
      <testcase classname="B" name="007"><error message="a > b">trace</error></testcase>
      <testcase classname="B" name="flaky"><flakyFailure/></testcase>
      <testcase classname="B" name="empty"><failure/></testcase>
      <testcase classname="B" name="off"><skipped/></testcase>
    </testsuite></testsuite></testsuites>`;
    expect(readJunit(xml).map(({ className, name, status }) => `${className}.${name} ${status}`)).toEqual([
      'Inner.a < 1 passed',
      'B.007 failed',
      'B.flaky passed',
      'B.empty failed',
      'B.off skipped',
    ]);
  });

  it('reads a large report with many escaped characters', () => {
    const xml = `<testsuite>${'<testcase name="&lt;&quot;a&quot;&gt;"/>'.repeat(12_000)}</testsuite>`;
    expect(readJunit(xml)).toHaveLength(12_000);
  });

  it('takes nothing from a report that was cut short', () => {
    expect(readJunit('<testsuite><testcase name="a"><fail')).toEqual([]);
  });

  it("leaves an object's address out of a name", () => {
    const report =
      './core/target/surefire-reports/TEST-A.xml\n<testsuite><testcase classname="A" name="b[Cart@1b6d3586]"/></testsuite>';
    const results = readTestResults({ output: '', reports: new Map([['jvm-1.report', report]]) });
    expect([...results.keys()]).toEqual(['core: A.b[Cart]']);
  });
});
