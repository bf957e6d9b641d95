import { shapeOf } from '@crewline/testing/sample-project';
import { expect, it } from 'vitest';

const WRAPPER = '.mvn/wrapper/maven-wrapper.properties';

it.for([
  ['Maven', /^\(mvn /, { 'pom.xml': '<modules><module>a</module></modules>', 'a/pom.xml': '' }],
  ['Gradle', /^gradle /, { 'settings.gradle.kts': 'include("a")', 'a/build.gradle.kts': '' }],
])('tests all modules in one %s command', async ([, command, files]) => {
  expect((await shapeOf(files)).checks).toEqual([expect.stringMatching(command)]);
});

it("fetches a wrapper's Maven from the machine's repository, and nothing that is not a version", async () => {
  const provisionFor = async (archive) =>
    (
      await shapeOf({ 'pom.xml': '', [WRAPPER]: `distributionUrl=https\\://other.test/${archive}` })
    ).provisions.join();
  const provision = await provisionFor('apache-maven-3.9.6-bin.zip');
  expect(provision).toContain('$CREWLINE_MAVEN_REPOSITORY/org/apache/maven/apache-maven/3.9.6/');
  expect(provision).not.toContain('other.test');
  expect(await provisionFor('apache-maven-3$(odd)-bin.zip')).not.toContain('odd');
});
