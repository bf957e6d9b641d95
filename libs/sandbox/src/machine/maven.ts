// Learns which repositories the machine's Maven and Gradle use.
import { findExecutable } from '@crewline/programs';
import { mkdtemp, readdir, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { realPath } from '../paths.ts';
import type { Environment } from '../types.ts';
import { ask } from './ask.ts';

export async function askMaven(environment: Environment, scratch: string) {
  const [maven, gradle] = await Promise.all([
    mavenRepository(environment, scratch),
    gradleRepositories(environment),
  ]);
  const repository = maven.address ?? gradle.central;
  if (!repository) return null;
  return {
    manager: 'maven' as const,
    indexes: [repository, ...(gradle.plugins ? [gradle.plugins] : [])],
    variables: {
      CREWLINE_MAVEN_REPOSITORY: repository,
      // A company's mirror usually stands in for every repository, and is the only one in reach.
      CREWLINE_MAVEN_MIRROR_OF: maven.isMirror ? 'external:*' : 'central',
      ...(gradle.central && gradle.central !== repository && { CREWLINE_GRADLE_REPLACED: gradle.central }),
    },
  };
}

const PROBE = `<project>
  <modelVersion>4.0.0</modelVersion>
  <parent><groupId>probe</groupId><artifactId>absent</artifactId><version>0</version><relativePath/></parent>
  <artifactId>probe</artifactId>
</project>`;

/** Offline, Maven names the repository or mirror in which it would have looked for a project's parent. */
async function mavenRepository(environment: Environment, scratch: string) {
  const project = await mkdtemp(join(scratch, 'maven-'));
  try {
    await writeFile(join(project, 'pom.xml'), PROBE);
    const quick = { ...environment, MAVEN_OPTS: `-XX:TieredStopAtLevel=1 ${environment.MAVEN_OPTS ?? ''}` };
    const args = ['-B', '-o', `-Dmaven.repo.local=${join(project, 'local')}`, 'validate'];
    const { stdout } = await ask('mvn', args, quick, project);
    const [, id = 'central', address] =
      /Cannot access (\S+) \((http\S+)\) in offline mode/.exec(stdout) ?? [];
    return { address: plainAddress(address), isMirror: id !== 'central' };
  } finally {
    await rm(project, { recursive: true, force: true });
  }
}

const GRADLE_CLASSES = [
  'org.gradle.api.artifacts.ArtifactRepositoryContainer',
  'org.gradle.api.internal.artifacts.BaseRepositoryFactory',
];

/** Gradle takes ten seconds to answer, so the addresses are read from the constants in its classes. */
async function gradleRepositories(environment: Environment): Promise<{ central?: string; plugins?: string }> {
  const found = findExecutable('gradle', environment.PATH);
  const program = found && realPath(found);
  if (!program) return {};
  const jars = await Promise.all(
    ['lib', 'lib/plugins', 'libexec/lib', 'libexec/lib/plugins'].map(async (path) => {
      const folder = join(dirname(dirname(program)), path);
      const names = await readdir(folder).catch(() => []);
      return names
        .filter((name) => /^gradle-(core|dependency-management)/.test(name))
        .map((name) => join(folder, name));
    }),
  );
  const { stdout } = await ask(
    'javap',
    ['-constants', '-cp', jars.flat().join(':'), ...GRADLE_CLASSES],
    environment,
  );
  const constant = (name: string) => plainAddress(new RegExp(` ${name} = "(http[^"]+)"`).exec(stdout)?.[1]);
  return { central: constant('MAVEN_CENTRAL_URL'), plugins: constant('PLUGIN_PORTAL_DEFAULT_URL') };
}

/** Without credentials, and with nothing that would need escaping in XML. */
function plainAddress(text: string | undefined): string | undefined {
  if (!text || !URL.canParse(text)) return undefined;
  const { origin, pathname } = new URL(text);
  return origin + pathname.replace(/\/$/, '').replaceAll('&', '%26');
}
