// What reaches the disk, as strace sees it.
import { ROOT, temporaryFolder } from '@crewline/testing';
import { build } from 'esbuild';
import { execa } from 'execa';
import { readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { syncConfig } from './git-sync.ts';

const hasStrace = !(await execa('strace', ['true'], { reject: false })).failed;
const folder = temporaryFolder();
afterAll(() => rmSync(folder, { recursive: true }));

// Each call of `done` stands where a step would commit to Redis.
const PROGRAM = `
  import { existsSync, writeFileSync } from 'node:fs';
  import { lock, writeAtomically } from './libs/workspace/src/index.ts';
  import { JobFolder } from './libs/workspace/src/job-folder.ts';
  const done = (name, value) => (existsSync('/done/' + name), value);
  const [job, next] = ['k', 'm'].map((end) => new JobFolder(process.argv[2], 'job_01manskxtnfk0rsrcb3d8w4w4' + end));
  const { repository } = job;
  const checkout = job.checkout('task');
  done('lock', await lock(job.lockFile('task')));
  done('ensure', await repository.ensure());
  async function commit(parent, files) {
    await checkout.create(parent);
    for (const name of files) writeFileSync(checkout.folder + '/' + name, name);
    const tree = done('capture', await checkout.capture());
    return done('commit', await repository.commitTree(tree, parent, 'Work'));
  }
  const base = await commit(null, ['a', 'b']);
  const [head, snapshot] = [await commit(base, ['c']), await commit(base, ['d'])];
  done('branch', await repository.setBranch('task', snapshot));
  const { tree } = done('merge', await checkout.merge(base, head, snapshot));
  done('merge by git', await checkout.merge(base, head, await commit(base, ['c', 'e'])));
  const landed = done('land', await repository.land(tree, null, 'Work', 'Task: 1'));
  done('text', await repository.storeText('text'));
  await next.repository.ensure();
  done('copy', await next.repository.copyFrom(repository, [landed]));
  done('write', await writeAtomically(job.result + '/reports/report.md', 'text'));
`;

async function trace() {
  const [program, log] = [join(ROOT, `node_modules/.cache/syncing-${process.pid}.mjs`), join(folder, 'log')];
  const stdin = { contents: PROGRAM, resolveDir: ROOT };
  const banner = { js: "const require = (await import('node:module')).createRequire(import.meta.url);" };
  await build({
    stdin,
    banner,
    outfile: program,
    bundle: true,
    platform: 'node',
    format: 'esm',
    target: 'node20',
  });
  const calls = 'trace=/^(f(data)?sync|sync_file_range2?|(rename|link|mkdir)(at2?)?|f?access(at2?)?)$';
  const command = [process.execPath, program, join(folder, 'data')];
  // Calls that go through io_uring are not seen.
  await execa('strace', ['-fy', '-e', calls, '-o', log, ...command], {
    env: { UV_USE_IO_URING: '0' },
  }).finally(() => rmSync(program));
  return readFileSync(log, 'utf8')
    .split('\n')
    .flatMap((line) => {
      const [, call, rest] = /^\d+ +(\w+)\((.*)/.exec(line) ?? [];
      if (!call || (/= -1/.test(rest) && !call.includes('access'))) return [];
      const paths = rest.matchAll(call.includes('sync') ? /<(\/.*?)>/g : /"(.*?)"/g);
      return [{ call, paths: [...paths].map(([, path]) => path) }];
    });
}

/** Replays the calls, and lists for each commit what a power loss could still take. */
function atRisk(calls) {
  const isKept = (path) =>
    /\/data\b/.test(path) && !/scratch|overlay-|tmp_objdir|\/locks$|\.keep$/.test(path);
  const [synced, names, contents, written] = [new Set(), new Set<string>(), new Set<string>(), new Set()];
  const risks = [];
  for (const { call, paths } of calls) {
    const [from, to = from] = paths;
    if (call.includes('sync')) {
      synced.add(from);
      contents.delete(from);
      for (const name of names) if (dirname(name) === from) names.delete(name);
    } else if (from?.startsWith('/done/')) {
      risks.push(...[...names, ...contents].map((path) => `${from}: ${path}`));
    } else if (!call.includes('access')) {
      if (synced.has(from)) synced.add(to);
      if (!isKept(to)) continue;
      written.add(to);
      names.add(to);
      if (!call.startsWith('mkdir') && !synced.has(to)) contents.add(to);
    }
  }
  return { risks, written: [...written].join('\n'), synced: [...synced].join('\n') };
}

describe.skipIf(!hasStrace)('before a step can commit', () => {
  test('its objects, packs, refs, files and their names are on the disk', async () => {
    const { risks, written, synced } = atRisk(await trace());
    for (const kind of [
      /objects\/\w\w\/\w{38}/,
      /\.pack$/m,
      /\.idx$/m,
      /heads\/main/,
      /heads\/task/,
      /report\.md/,
    ])
      expect(written).toMatch(kind);
    expect(synced).toMatch(/info\/attributes/);
    expect(risks).toEqual([]);
  });
});

test('each git is given the settings that it knows', () => {
  const settingsFor = (version) => syncConfig(`git version ${version}`).GIT_CONFIG_PARAMETERS;
  expect(settingsFor('2.34.1')).toBe("'core.fsyncObjectFiles=true'");
  for (const version of ['2.36.0', '2.39.5 (Apple Git-154)', '3.0.0'])
    expect(settingsFor(version)).toContain('batch');
});
