import { shellQuote } from '@crewline/contracts';

/**
 * Shell lines that fetch a program from Python's registry, unless the machine has one that works and whose
 * `--version` matches `version`, a pattern for `grep -E`.
 */
export function fetchProgram(
  name: string,
  requirement = name,
  version = '.',
  alsoLinked: string[] = [],
): string {
  const home = `"$CREWLINE_TOOLS/${name}"`;
  const programs = [name, ...alsoLinked].map((program) => `${home}/bin/${program}`).join(' ');
  return `if ! ${name} --version 2>/dev/null | grep -qE ${shellQuote(version)}; then
  mkdir -p "$CREWLINE_TOOLS/bin" && python3 -m venv --clear ${home} &&
    ${home}/bin/python -m pip install -q ${shellQuote(requirement)} &&
    ln -sf ${programs} "$CREWLINE_TOOLS/bin/" || exit
fi`;
}
