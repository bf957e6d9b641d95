import type { Commands, Part } from '../ecosystem.ts';
import { chooseJava, distributionUrl, fetchArchive, USE_CHOSEN_JAVA, wantedJava } from './java.ts';

const WRAPPER_SETTINGS = '.mvn/wrapper/maven-wrapper.properties';
const DEFAULT_VERSION = '3.9.11';

/** Maven leaves out the modules that depend on one whose tests fail, unless it is told to call that a success. */
const TEST_ALL_MODULES =
  "(mvn -B -fae -Dmaven.test.failure.ignore test || echo 'BUILD FAILURE') | " +
  "awk '{ print } /BUILD FAILURE|There are test failures|There was a timeout|^.ERROR. Tests run:/ { failed = 1 } END { exit failed }'";

export async function maven({ read }: Part): Promise<Commands> {
  const pom = (await read('pom.xml')).replaceAll(/<!--.*?-->/gs, '');
  const hasModules = /<(module|subproject)>/.test(pom);
  const address = distributionUrl(await read(WRAPPER_SETTINGS));
  const version = /apache-maven-(\d[\w.-]*)-bin\.zip$/.exec(address ?? '')?.[1];
  const java = wantedJava(
    pom.replaceAll(/<profiles>.*<\/profiles>/gs, ''),
    /<(?:maven\.compiler\.(?:release|source|target)|java\.version|release)>\s*(\d+)\s*</,
  );
  return {
    provision: [...(java ? [chooseJava(java)] : []), fetchMaven(version)].join('\n'),
    // The sandbox's script points Maven, and mvnw too, at the proxy and the machine's repository.
    activate: `${USE_CHOSEN_JAVA}; . crewline-maven-settings`,
    build: 'mvn -B -q compile',
    check: hasModules ? TEST_ALL_MODULES : 'mvn -B test',
    start: !hasModules && pom.includes('spring-boot-maven-plugin') && 'mvn spring-boot:run',
    coversParts: hasModules,
  };
}

/**
 * The wrapper's version comes from the machine's repository, whatever address the wrapper names. With no wrapper,
 * a Maven before 3.9 is replaced too: many parent projects refuse it, and its default plugins find no JUnit 5 tests.
 */
function fetchMaven(wanted: string | undefined): string {
  const version = wanted ?? DEFAULT_VERSION;
  const search = wanted ? `-qF 'Maven ${wanted} '` : "-qE 'Maven (3\\.(9|[1-9][0-9])|[4-9])\\.'";
  const address = `"$CREWLINE_MAVEN_REPOSITORY/org/apache/maven/apache-maven/${version}/apache-maven-${version}-bin.zip"`;
  const mismatch = `echo "warning: The project asks for Maven ${version}, which could not be fetched. The machine's own is used."`;
  return `if ! mvn -v 2>/dev/null | grep ${search} && ! { [ -n "$CREWLINE_MAVEN_REPOSITORY" ] && ${fetchArchive('mvn', address)}; }; then
  if command -v mvn >/dev/null; then ${wanted ? mismatch : ':'}; else echo 'warning: Maven is not installed, and could not be fetched.'; fi
fi`;
}
