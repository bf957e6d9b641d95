// Learns which repository the machine's Maven or Gradle uses.
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Environment } from '../types.ts';
import { ask } from './ask.ts';
import type { Registry } from './registries.ts';

/** Offline, Maven names the repository in which it would have looked for this parent, and each mirror. */
const MAVEN_PROBE = `<project>
  <modelVersion>4.0.0</modelVersion>
  <parent><groupId>probe</groupId><artifactId>absent</artifactId><version>0</version><relativePath/></parent>
  <artifactId>probe</artifactId>
</project>`;

const GRADLE_PROBE = `println "central " + pluginManagement.repositories.mavenCentral().url
println "plugins " + pluginManagement.repositories.gradlePluginPortal().url`;

const QUICK_START = '-XX:TieredStopAtLevel=1 -XX:+UseSerialGC';

export async function askMaven(environment: Environment, scratch: string): Promise<Registry | null> {
  const project = await mkdtemp(join(scratch, 'maven-'));
  try {
    await writeFile(join(project, 'pom.xml'), MAVEN_PROBE);
    await writeFile(join(project, 'settings.gradle'), GRADLE_PROBE);
    const quick = { ...environment, MAVEN_OPTS: `${QUICK_START} ${environment.MAVEN_OPTS ?? ''}` };
    const [maven, gradle] = await Promise.all([
      ask('mvn', ['-B', '-o', `-Dmaven.repo.local=${join(project, 'local')}`, 'validate'], quick, project),
      ask(
        'gradle',
        ['--offline', '--no-daemon', '-q', '-g', join(project, 'home'), 'help'],
        environment,
        project,
      ),
    ]);
    const [, id = 'central', fromMaven] =
      /Cannot access (\S+) \((http\S+)\) in offline mode/.exec(maven.stdout) ?? [];
    const fromGradle = (name: string) =>
      addressOf(new RegExp(`^${name} (http\\S+)`, 'm').exec(gradle.stdout)?.[1]);
    const [central, plugins] = [fromGradle('central'), fromGradle('plugins')];
    const repository = addressOf(fromMaven) ?? central;
    if (!repository) return null;
    return {
      manager: 'maven',
      indexes: [repository, ...(plugins ? [plugins] : [])],
      variables: {
        CREWLINE_MAVEN_REPOSITORY: repository,
        // A company's mirror usually stands in for every repository, and is the only one in reach.
        CREWLINE_MAVEN_MIRROR_OF: id === 'central' ? 'central' : 'external:*',
        ...(central && central !== repository && { CREWLINE_GRADLE_REPLACED: central }),
      },
    };
  } finally {
    await rm(project, { recursive: true, force: true });
  }
}

/** Without credentials, and without the characters that would need escaping in XML. */
function addressOf(text: string | undefined): string | undefined {
  if (!text || !URL.canParse(text)) return undefined;
  const { origin, pathname } = new URL(text);
  return origin + pathname.replace(/\/$/, '').replaceAll('&', '%26');
}
