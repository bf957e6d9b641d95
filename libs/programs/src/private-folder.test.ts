import { ROOT, until } from '@crewline/testing';
import { build } from 'esbuild';
import { execa } from 'execa';
import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';

test("a killed process's folder is removed", async () => {
  const contents = `import { makePrivateFolder } from './libs/programs/src/private-folder.ts';
    process.stdout.write(makePrivateFolder(), () => process.kill(process.pid, 'SIGKILL'));`;
  const stdin = { contents, resolveDir: ROOT };
  const { outputFiles } = await build({ stdin, bundle: true, platform: 'node', write: false });
  const { stdout: folder } = await execa(process.execPath, { input: outputFiles[0].text, reject: false });
  expect(folder).toContain('crewline-box-');
  await until(() => !existsSync(folder));
});
