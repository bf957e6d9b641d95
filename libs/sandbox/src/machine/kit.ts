import { chmod, mkdir, readFile, symlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { SetupError, shellQuote } from '@crewline/contracts';

export interface KitContents {
  /** Links to make, by name. */
  executables: Record<string, string>;
  /** Command lines that stand in for a name. */
  aliases: Record<string, string[]>;
  /** Shell scripts, which take the place of links of the same name. */
  scripts: Record<string, string>;
  programs: Record<string, string>;
  packages: string[];
}

/**
 * The kit is a read-only folder whose `bin` leads every command's PATH. Modes are set outright, since
 * the sandbox's user must read it under any umask.
 */
export async function writeKit(kit: string, contents: KitContents): Promise<void> {
  async function makeFolder(path: string): Promise<void> {
    if (path !== '.') await makeFolder(dirname(path));
    await mkdir(join(kit, path), { recursive: true });
    await chmod(join(kit, path), 0o755);
  }
  async function write(path: string, content: string | Buffer): Promise<void> {
    await writeFile(join(kit, path), content, { flag: 'wx' });
    await chmod(join(kit, path), 0o755);
  }
  const writeLauncher = (name: string, line: string) =>
    write(`bin/${name}`, `#!/bin/sh\nexec ${line} "$@"\n`);

  await makeFolder('bin');
  for (const name of contents.packages) await makeFolder(join('node_modules', name));
  for (const [name, file] of Object.entries(contents.executables)) {
    if (!(name in contents.scripts)) await symlink(file, join(kit, 'bin', name));
  }
  for (const [name, script] of Object.entries(contents.scripts)) await write(`bin/${name}`, script);
  for (const [name, line] of Object.entries(contents.aliases)) {
    await writeLauncher(name, line.map(shellQuote).join(' '));
  }
  for (const [name, script] of Object.entries(contents.programs)) {
    const source = await readFile(script).catch(() => {
      throw new SetupError(`The sandbox's program ${name} is missing at ${script}. Run \`npm run build\`.`);
    });
    await write(`${name}.mjs`, source);
    await writeLauncher(name, `"\${0%/*}/node" "\${0%/*}/../${name}.mjs"`);
  }
}
