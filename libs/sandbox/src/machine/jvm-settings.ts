// Java reads neither the proxy's variables nor $XDG_CACHE_HOME, so shell scripts in the kit pass them on.
import { shellQuote } from '@crewline/contracts';
import { dirname, join } from 'node:path';
import { realPath } from '../paths.ts';
import type { Environment } from '../types.ts';

/** JAVA_TOOL_OPTIONS would be simpler, but makes every Java program print a line, which tests may compare. */
const JAVA_OPTIONS = `crewline_options=$CREWLINE_JAVA_TRUST crewline_host=
case $https_proxy in http://*:*)
  crewline_host=\${https_proxy#http://}; crewline_host=\${crewline_host##*@}
  crewline_port=\${crewline_host##*:}; crewline_port=\${crewline_port%/}; crewline_host=\${crewline_host%:*}
  for crewline_scheme in http https; do
    crewline_options="$crewline_options -D$crewline_scheme.proxyHost=$crewline_host -D$crewline_scheme.proxyPort=$crewline_port"
  done
esac`;

const MAVEN_SETTINGS = `if [ ! -f "$HOME/.m2/settings.xml" ]; then
${JAVA_OPTIONS}
mkdir -p "$HOME/.m2"
{
  echo '<settings><localRepository>\${env.XDG_CACHE_HOME}/maven/repository</localRepository>'
  [ -z "$crewline_host" ] || echo "<proxies><proxy><id>sandbox</id><protocol>http</protocol>
    <host>$crewline_host</host><port>$crewline_port</port><nonProxyHosts>localhost|127.0.0.1</nonProxyHosts></proxy></proxies>"
  [ -z "$CREWLINE_MAVEN_REPOSITORY" ] || echo "<mirrors><mirror><id>central</id>
    <mirrorOf>$CREWLINE_MAVEN_MIRROR_OF</mirrorOf><url>$CREWLINE_MAVEN_REPOSITORY</url></mirror></mirrors>"
  echo '</settings>'
} >"$HOME/.m2/settings.xml"
export MAVEN_OPTS="-Duser.home=$HOME -Dorg.slf4j.simpleLogger.log.org.apache.maven.cli.transfer=warn $crewline_options $MAVEN_OPTS"
export MAVEN_USER_HOME="$XDG_CACHE_HOME/maven" MVNW_REPOURL="$CREWLINE_MAVEN_REPOSITORY"
fi
`;

const GRADLE_MIRROR = `def (replaced, mirror) = ['CREWLINE_GRADLE_REPLACED', 'CREWLINE_MAVEN_REPOSITORY'].collect { System.getenv(it) }
def redirect = { repositories ->
  repositories.withType(MavenArtifactRepository).all { repository ->
    if (replaced && repository.url.toString().startsWith(replaced)) {
      repository.url = mirror
      repository.allowInsecureProtocol = true
    }
  }
}
beforeSettings { settings ->
  redirect(settings.pluginManagement.repositories)
  redirect(settings.dependencyResolutionManagement.repositories)
}
allprojects { project ->
  redirect(project.buildscript.repositories)
  redirect(project.repositories)
}`;

/**
 * Gradle processes that share a home pass its locks over loopback, which commands do not share. So each command
 * takes the first home that no other one holds.
 */
const GRADLE_SETTINGS = `if [ -z "$GRADLE_USER_HOME" ]; then
${JAVA_OPTIONS}
mkdir -p "$XDG_CACHE_HOME/gradle"
crewline_slot=1
while command -v flock >/dev/null && exec 9>"$XDG_CACHE_HOME/gradle/$crewline_slot.lock" && ! flock -n 9; do
  [ $crewline_slot -lt 64 ] || break
  crewline_slot=$((crewline_slot + 1))
done
export GRADLE_USER_HOME="$XDG_CACHE_HOME/gradle/$crewline_slot"
export GRADLE_OPTS="-Dorg.gradle.daemon=false -Dorg.gradle.welcome=never $crewline_options $GRADLE_OPTS"
if [ -n "$CREWLINE_GRADLE_REPLACED" ]; then
mkdir -p "$GRADLE_USER_HOME/init.d"
cat >"$GRADLE_USER_HOME/init.d/mirror.gradle" <<'END_OF_FILE'
${GRADLE_MIRROR}
END_OF_FILE
fi
fi
`;

export interface JvmSettings {
  /** Shell scripts, by name. Those that end in `-settings` are sourced, also by commands that run a wrapper. */
  scripts: Record<string, string>;
  variables: Record<string, string>;
  readable: string[];
}

export function findJvmSettings(executables: Record<string, string>, environment: Environment): JvmSettings {
  const { mvn, gradle, java } = executables;
  const options = [environment.JAVA_TOOL_OPTIONS, environment.MAVEN_OPTS, environment.GRADLE_OPTS].join(' ');
  const named = /-Djavax\.net\.ssl\.trustStore=(\S+)/.exec(options)?.[1];
  const trustStore = named && realPath(named);
  const ownTrustStore = java && realPath(join(dirname(java), '../lib/security/cacerts'));
  const launcher = (tool: string, line: string) =>
    `#!/bin/sh\n. "\${0%/*}/crewline-${tool}-settings"\nexec ${line} "$@"\n`;
  return {
    scripts: {
      'crewline-maven-settings': MAVEN_SETTINGS,
      'crewline-gradle-settings': GRADLE_SETTINGS,
      // Maven's own settings are hidden, for the passwords in them, and it would stop at the empty file.
      ...(mvn && { mvn: launcher('maven', `${shellQuote(mvn)} -gs "$HOME/.m2/settings.xml"`) }),
      ...(gradle && { gradle: launcher('gradle', shellQuote(gradle)) }),
    },
    variables: {
      ...(gradle && { CREWLINE_GRADLE_HOME: dirname(dirname(gradle)) }),
      // Java's well-known default is the only password that is passed on.
      ...(trustStore && {
        CREWLINE_JAVA_TRUST: `-Djavax.net.ssl.trustStore=${trustStore}${
          /trustStorePassword=changeit\b/.test(options) ? ' -Djavax.net.ssl.trustStorePassword=changeit' : ''
        }`,
      }),
    },
    readable: [trustStore, ownTrustStore].flatMap((path) => path || []),
  };
}
