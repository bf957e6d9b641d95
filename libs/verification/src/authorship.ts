/** The test's own title or function, without its file, its groups and its parameters. */
export function leafOf(name: string): string {
  const last = name.split(/ > |::/).at(-1) ?? name;
  return last.replace(/^\S*\.(?=\w+(\(|\[|$))/, '').replace(/(?<=^\w+)[/[(].*$| \(\d+\)$/, '');
}

/** The file that a test's name begins with, where its runner gives one. */
export function fileOf(name: string): string | undefined {
  return /^([^\s:>]+\.(?:[cm]?[jt]sx?|py))(?: > |::|$)/.exec(name)?.[1];
}

/** Tells whether a test stands in one of these files, which are given by path with their texts. */
export function writtenIn(files: Map<string, string>): (name: string) => boolean {
  const texts = [...files.values()];
  const words = new Set(texts.flatMap((text) => text.match(/\w+/g) ?? []));
  return (name) => {
    const [file, leaf] = [fileOf(name), leafOf(name)];
    if (file) return files.has(file);
    return /^\w+$/.test(leaf) ? words.has(leaf) : texts.some((text) => text.includes(leaf));
  };
}
