import { findExecutable } from '@crewline/programs';
import { sampleProjects } from '@crewline/testing/sample-project';
import { afterAll, describe, expect, it } from 'vitest';

const samples = await sampleProjects();
afterAll(samples.close);

const has = (program) => Boolean(findExecutable(program, process.env.PATH));
const javaTest = (name, body) => `import org.junit.*;\npublic class ${name} { ${body} }`;
const JAVA_TESTS = javaTest(
  'SumTest',
  '@Test public void passes() {} @Test public void fails() { Assert.fail(); } @Ignore @Test public void skips() {}',
);
const javaResults = (prefix) => ({
  [`${prefix}SumTest.passes`]: 'passed',
  [`${prefix}SumTest.fails`]: 'failed',
  [`${prefix}SumTest.skips`]: 'skipped',
});

describe.concurrent('Java', () => {
  it.skipIf(!has('mvn'))(
    'Maven tests the modules behind a failing one, and old reports do not count',
    async () => {
      const id = (name) => `<groupId>shop</groupId><artifactId>${name}</artifactId><version>1</version>`;
      const pom = (body) => `<project><modelVersion>4.0.0</modelVersion>${body}</project>`;
      const plugin = (name, version) =>
        `<plugin><artifactId>maven-${name}-plugin</artifactId><version>${version}</version></plugin>`;
      const project = await samples.open({
        'pom.xml':
          pom(`${id('all')}<packaging>pom</packaging><modules><module>core</module><module>app</module></modules>
        <dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version></dependency></dependencies>
        <build><plugins>${plugin('resources', '3.3.1')}${plugin('compiler', '3.13.0')}${plugin('surefire', '3.5.2')}</plugins></build>`),
        'core/pom.xml': pom(`<parent>${id('all')}</parent>${id('core')}`),
        'core/src/test/java/SumTest.java': JAVA_TESTS,
        'app/pom.xml': pom(
          `<parent>${id('all')}</parent>${id('app')}<dependencies><dependency>${id('core')}</dependency></dependencies>`,
        ),
        'app/src/test/java/AppTest.java': javaTest('AppTest', '@Test public void starts() {}'),
      });
      const first = await project.check();
      expect(first.results).toEqual({ ...javaResults('core: '), 'app: AppTest.starts': 'passed' });
      expect(first.exitCode).toBe(1);

      await project.write({ 'core/src/test/java/SumTest.java': 'this is not Java' });
      const second = await project.check('mvn -q test');
      expect(second.results).toEqual({});
      expect(second.exitCode).toBe(1);
    },
  );

  it.skipIf(!has('gradle'))(
    "Gradle runs the machine's own in place of a download that is blocked",
    async () => {
      const project = await samples.open({
        'settings.gradle': 'rootProject.name = "shop"',
        'build.gradle':
          'plugins { id "java" }\nrepositories { mavenCentral() }\ndependencies { testImplementation "junit:junit:4.13.2" }',
        'gradle/wrapper/gradle-wrapper.properties':
          'distributionUrl=https\\://gradle.test/gradle-1.0-bin.zip\n',
        'src/test/java/SumTest.java': JAVA_TESTS,
      });
      expect(project.warnings.join()).toMatch(/asks for Gradle 1\.0.*own is used/);
      expect(await project.check()).toMatchObject({ exitCode: 1, results: javaResults('') });
      await project.run(
        'gradle wrapper --gradle-distribution-url https://gradle.test/gradle-1.0-bin.zip --no-validate-url',
      );
      expect(await project.check('./gradlew test')).toMatchObject({ exitCode: 1, results: javaResults('') });
    },
  );
});
