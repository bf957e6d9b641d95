// Packs a project in the browser. What its .gitignore names stays behind, and so do credentials, by the CLI's own rules.
import { describeSize, limits, plural, type LeftOut } from '@crewline/contracts';
import { MAX_SEARCHED_BYTES, whyCredential } from '@crewline/secrets/credential-files';
import ignore, { type Ignore } from 'ignore';
import { packTar } from 'modern-tar';
import { NEVER_SENT, type PickedFile } from './picked-files.ts';

export { filesIn, filesUnder } from './picked-files.ts';

export interface PackedProject {
  name: string;
  archive: Blob;
  files: number;
  leftOut: LeftOut[];
}

export async function packProject(name: string, picked: PickedFile[]): Promise<PackedProject> {
  const files = await unignored(unwrapped(picked.filter(({ path }) => !NEVER_SENT.test(path))));
  const tooLarge = (limit: string) =>
    new Error(`${name} is over the limit of ${limit}. List large files in its .gitignore.`);
  if (files.length > limits.unpackedFiles) throw tooLarge(plural(limits.unpackedFiles, 'file'));
  if (files.reduce((sum, { content }) => sum + content.size, 0) > limits.unpackedBytes)
    throw tooLarge(describeSize(limits.unpackedBytes));

  const [entries, leftOut] = [[], []] as [Parameters<typeof packTar>[0][number][], LeftOut[]];
  for (const { path, content, mode, linkTo } of files) {
    const body = new Uint8Array(await content.arrayBuffer());
    const reason = await whyCredential(path, async () => (body.length <= MAX_SEARCHED_BYTES ? body : null));
    // A browser does not tell a file's mode.
    const isScript = body[0] === 0x23 && body[1] === 0x21;
    const header = { name: `project/${path}`, size: body.length, mode: mode ?? (isScript ? 0o755 : 0o644) };
    if (reason) leftOut.push({ path, reason });
    else
      entries.push(linkTo ? { header: { ...header, type: 'symlink', linkname: linkTo } } : { header, body });
  }
  if (entries.length === 0) throw new Error(`${name} holds no files but ignored ones and credentials.`);
  const tar = new Blob([await packTar(entries)]).stream();
  const archive = await new Response(tar.pipeThrough(new CompressionStream('gzip'))).blob();
  if (archive.size > limits.uploadBytes) throw tooLarge(`${describeSize(limits.uploadBytes)} when packed`);
  return { name, archive, files: entries.length, leftOut };
}

/** Without the one folder that holds them all. */
function unwrapped(files: PickedFile[]): PickedFile[] {
  const outside = files.find(({ path }) => path.split('/').some((part) => part === '..' || part === ''));
  if (outside) throw new Error(`It holds ${JSON.stringify(outside.path)}, which is outside the project.`);
  const top = /^[^/]+\//.exec(files[0]?.path ?? '')?.[0];
  if (!top || !files.every(({ path }) => path.startsWith(top))) return files;
  return files.map((file) => ({ ...file, path: file.path.slice(top.length) }));
}

async function unignored(files: PickedFile[]): Promise<PickedFile[]> {
  const rules = new Map<string, Ignore>();
  for (const { path, content } of files) {
    const [, folder, name] = /^(.*?)([^/]*)$/s.exec(path) ?? [];
    if (name === '.gitignore')
      rules.set(folder ?? '', ignore({ ignorecase: false }).add(await content.text()));
    if (name === 'pyvenv.cfg' && folder) rules.set(folder, ignore().add('*'));
  }
  const above = (path: string) => [...path.matchAll(/\/(?=.)/g)].map(({ index }) => path.slice(0, index + 1));
  // The nearest rule wins, but nothing comes out of an ignored folder.
  const isIgnored = (path: string) =>
    ['', ...above(path)]
      .map((folder) => rules.get(folder)?.test(path.slice(folder.length)))
      .findLast((verdict) => verdict?.ignored || verdict?.unignored)?.ignored;
  return files.filter(({ path }) => ![...above(path), path].some(isIgnored));
}
