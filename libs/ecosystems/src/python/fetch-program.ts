import { shellQuote } from '@crewline/contracts';

interface Wanted {
  requirements?: string[];
  /** A pattern for `grep -E` that the machine's own must print for `--version`. Null if that one will never do. */
  version?: string | null;
  otherPrograms?: string[];
}

/** Shell lines for `provision` that fetch a program from Python's registry, unless the machine has one that works. */
export function fetchProgram(name: string, wanted: Wanted = {}): string {
  const { requirements = [name], version = '.', otherPrograms = [] } = wanted;
  const home = `"$CREWLINE_TOOLS/${name}"`;
  const programs = [name, ...otherPrograms].map((program) => `${home}/bin/${program}`).join(' ');
  const fetch = `mkdir -p "$CREWLINE_TOOLS/bin" && python3 -m venv --clear ${home} &&
  ${home}/bin/python -m pip install -q ${requirements.map(shellQuote).join(' ')} &&
  ln -sf ${programs} "$CREWLINE_TOOLS/bin/" || exit`;
  return version === null
    ? fetch
    : `if ! ${name} --version 2>/dev/null | grep -qE ${shellQuote(version)}; then\n${fetch}\nfi`;
}
