import type { Ecosystem } from '../ecosystem.ts';
import { gradle } from './gradle.ts';
import { javaLanguage } from './language.ts';
import { maven } from './maven.ts';
import { reporting } from './reporting.ts';

export const jvm: Ecosystem = {
  manifest: /^(pom\.xml|(build|settings)\.gradle(\.kts)?)$/,
  commands: (part) => (part.has('pom.xml') ? maven(part) : gradle(part)),
  languages: [javaLanguage],
  reporting,
  supportFiles: ['pom.xml', '*.gradle', '*.gradle.kts', 'gradle.properties', 'libs.versions.toml'],
  testSettings: ['junit-platform.properties', 'testng.xml'],
  noTests: [/^\[INFO\] No tests to run\./m, /^> Task \S*:test NO-SOURCE/m],
  someTests: [
    /Tests run: [1-9]/,
    /^> Task \S*:test( FAILED| UP-TO-DATE| FROM-CACHE)?$/m,
    /COMPILATION ERROR|Compilation failed/,
  ],
  missingSetup: [
    /Could not (resolve dependencies for project|transfer artifact|resolve all (files|dependencies|artifacts))/,
    /Non-resolvable (parent|import) POM|Plugin \S+ or one of its dependencies could not be resolved/,
    /Plugin \[id: .*\] was not found|Cannot find a Java installation|No matching toolchains found/,
    /invalid (target|source) release|release version \d+ not supported|Unsupported class file major version/,
    /JAVA_HOME (is not set|environment variable is not defined)|(^|[\s:])(mvn|gradle|java): (command )?not found/m,
    /Could not find a valid Docker environment|Connection to \S+ refused\. Check that the hostname|Communications link failure/,
  ],
  caches: ['.gradle/', '.kotlin/', '*.class'],
};
