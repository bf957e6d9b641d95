/** Shell lines that make `java` a JDK of at least this version, or warn. */
export function chooseJava(wanted: number): string {
  return `java_version() { "$1" -version 2>&1 | sed -n 's/^javac \\(1\\.\\)\\{0,1\\}\\([0-9]*\\).*/\\2/p'; }
have=$(java_version javac)
if [ "\${have:-0}" -lt ${wanted} ]; then
  best= best_version=999
  for home in /usr/lib/jvm/* /Library/Java/JavaVirtualMachines/*/Contents/Home; do
    version=$(java_version "$home/bin/javac")
    if [ "\${version:-0}" -ge ${wanted} ] && [ "$version" -lt "$best_version" ]; then best=$home best_version=$version; fi
  done
  if [ -n "$best" ]; then
    mkdir -p "$CREWLINE_TOOLS/bin" && ln -sfn "$best" "$CREWLINE_TOOLS/jdk" && ln -sf "$best"/bin/* "$CREWLINE_TOOLS/bin/"
  else
    echo "warning: The project asks for Java ${wanted}, and this machine has \${have:-no JDK}."
  fi
fi`;
}

export const USE_CHOSEN_JAVA =
  'if [ -d "$CREWLINE_TOOLS/jdk" ]; then export JAVA_HOME="$CREWLINE_TOOLS/jdk"; fi';

/** Older versions are left out: every JDK in use can build for them. */
export function wantedJava(text: string, pattern: RegExp): number | undefined {
  const version = Number(pattern.exec(text)?.[1]);
  return version > 8 && version < 100 ? version : undefined;
}

/** Shell lines that unpack a ZIP file's one folder as `$CREWLINE_TOOLS/NAME`, and put its program on the PATH. */
export function fetchArchive(name: string, address: string): string {
  return `curl -fsSL --connect-timeout 20 -o archive.zip ${address} 2>/dev/null &&
  mkdir unpacked && (cd unpacked && jar xf ../archive.zip) && rm -rf "$CREWLINE_TOOLS/${name}" &&
  mv unpacked/* "$CREWLINE_TOOLS/${name}" && chmod 755 "$CREWLINE_TOOLS/${name}/bin/${name}" &&
  mkdir -p "$CREWLINE_TOOLS/bin" && ln -sf "../${name}/bin/${name}" "$CREWLINE_TOOLS/bin/${name}"`;
}

/** Where a wrapper such as mvnw downloads its tool. */
export function distributionUrl(properties: string): string | undefined {
  return /^distributionUrl\s*=\s*(https?\\?:\/\/[\w.:/@%+~-]+\.zip)\s*$/m
    .exec(properties)?.[1]
    ?.replace('\\', '');
}
