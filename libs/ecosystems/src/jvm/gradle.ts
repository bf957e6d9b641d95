import { shellQuote } from '@crewline/contracts';
import { createHash } from 'node:crypto';
import { posix } from 'node:path';
import type { Commands, Part } from '../ecosystem.ts';
import { chooseJava, distributionUrl, fetchArchive, USE_CHOSEN_JAVA, wantedJava } from './java.ts';

const WRAPPER_SETTINGS = 'gradle/wrapper/gradle-wrapper.properties';

export async function gradle({ paths, has, read }: Part): Promise<Commands> {
  const scripts = paths.filter((path) => /^(build|settings)\.gradle(\.kts)?$/.test(path));
  if (scripts.length === 0) return {};
  const text = (await Promise.all(scripts.map(read))).join('\n');
  const address = distributionUrl(await read(WRAPPER_SETTINGS));
  const java = wantedJava(text, /(?:JavaLanguageVersion\.of\(|jvmToolchain\(|JavaVersion\.VERSION_)(\d+)/);
  const isApplication =
    /^\s*(id\W+)?application\W*$|plugin\W+application/m.test(text) && /mainClass/.test(text);
  return {
    provision: [...(java ? [chooseJava(java)] : []), ...(address ? [fetchGradle(address)] : [])].join('\n'),
    // The sandbox's script points Gradle, and gradlew too, at the proxy and the machine's repository.
    activate: [
      USE_CHOSEN_JAVA,
      '. crewline-gradle-settings',
      ...(address ? [supplyWrapper(address)] : []),
    ].join('\n'),
    check: 'gradle test --continue --console=plain',
    start:
      isApplication &&
      `${has('gradlew') && has('gradle/wrapper/gradle-wrapper.jar') ? './gradlew' : 'gradle'} run`,
    coversParts: scripts.some((path) => path.startsWith('settings')),
  };
}

function fetchGradle(address: string): string {
  const version = /gradle-(\d[\w.-]*?)-(bin|all)\.zip$/.exec(address)?.[1] ?? 'of its wrapper';
  return `if ! gradle --version 2>/dev/null | grep -qxF 'Gradle ${version}' && ! { ${fetchArchive('gradle', shellQuote(address))}; }; then
  if command -v gradle >/dev/null; then remedy="The machine's own is used."; else remedy='Install Gradle.'; fi
  echo "warning: The project asks for Gradle ${version}, which could not be fetched. $remedy"
fi`;
}

/** Puts a stand-in where gradlew looks for its download, so that it runs the `gradle` on the PATH. */
function supplyWrapper(address: string): string {
  const archive = posix.basename(address);
  const hash = BigInt(`0x${createHash('md5').update(address).digest('hex')}`).toString(36);
  const folder = `"$GRADLE_USER_HOME"/${shellQuote(`wrapper/dists/${archive.replace(/\.zip$/, '')}/${hash}`)}`;
  return `crewline_home="$CREWLINE_TOOLS/gradle"; [ -d "$crewline_home" ] || crewline_home=$CREWLINE_GRADLE_HOME
if [ -d "$crewline_home" ]; then
  mkdir -p ${folder} && ln -sfn "$crewline_home" ${folder}/gradle && : >${folder}/${shellQuote(`${archive}.ok`)}
fi`;
}
