// Chooses among the machine's Pythons, which the sandbox offers as python3.12 and so on.
import { shellQuote } from '@crewline/contracts';
import semver from 'semver';
import type { Part } from '../ecosystem.ts';

export const VERSION_FILES = ['.python-version', '.tool-versions'];

const VERSIONS = Array.from({ length: 16 }, (_, index) => `3.${index + 6}`);

/** The versions, such as 3.12, that have a release in a range of PEP 440 or of Poetry. */
export function versionsIn(range: string): string[] {
  const allows = (version: string, clauses: string) =>
    clauses.split(',').every((clause) => {
      const bound = clause.replaceAll(/\s+(?=\d)/g, '').trim();
      if (bound.startsWith('!=')) return bound !== `!=${version}.*`;
      const npmRange = bound
        .replace(/^~=(?=\d+\.\d+$)/, '^')
        .replace(/^~=/, '~')
        .replace(/^=+/, '')
        .replace(/^>(?=\d+(\.\d+)?$)/, '>=');
      return !semver.validRange(npmRange) || semver.intersects(npmRange, `${version}.x`);
    });
  return VERSIONS.filter((version) => range.split(/\|+/).some((clauses) => allows(version, clauses)));
}

async function pinnedVersion({ read }: Part): Promise<string | undefined> {
  const [own = '', shared = ''] = await Promise.all(VERSION_FILES.map(read));
  const pin =
    /^(?:c?python[-@]?)?(\d\.\d+(?:\.\d+)?)/m.exec(own) ?? /^python\s+(\d\.\d+(?:\.\d+)?)/m.exec(shared);
  return pin?.[1];
}

/** Shell lines that make `python3` the wanted version, or warn. Nothing, if the project wants none. */
export async function choosePython(part: Part, range: string | undefined): Promise<string | undefined> {
  const pin = await pinnedVersion(part);
  if (!pin && !range) return undefined;
  const allowed = versionsIn(range ?? '');
  const pinned = pin ? [pin.split('.').slice(0, 2).join('.')] : [];
  // The machine's default comes before any other that is allowed, and then the one that is nearest to it.
  const others = allowed.at(-1) === VERSIONS.at(-1) ? allowed : allowed.toReversed();
  const fits = pin ? `${pin}|${pin}.*` : allowed.map((version) => `${version}.*`).join('|') || 'none';
  const wanted = shellQuote((pin ?? range ?? '').replaceAll(/\s+/g, ' '));
  return `python_version() { python3 -c 'import platform; print(platform.python_version())'; }
default=$(python_version); default=\${default%.*}
case ' ${allowed.join(' ')} ' in *" $default "*) allowed_default=$default ;; *) allowed_default= ;; esac
for version in ${pinned.join(' ')} $allowed_default ${range ? others.join(' ') : ''}; do
  [ "$version" = "$default" ] && break
  program=$(command -v "python$version") || continue
  mkdir -p "$CREWLINE_TOOLS/bin"
  for name in python python3 pip pip3; do
    case $name in pip*) module='-m pip' ;; *) module= ;; esac
    printf '#!/bin/sh\\nexec python%s %s "$@"\\n' "$version" "$module" >"$CREWLINE_TOOLS/bin/$name"
    chmod 755 "$CREWLINE_TOOLS/bin/$name"
  done
  hash -r
  break
done
case $(python_version) in
  ${fits}) ;;
  *) echo "warning: The project asks for Python" ${wanted}", which this machine lacks. Python $(python_version) is used." ;;
esac`;
}
