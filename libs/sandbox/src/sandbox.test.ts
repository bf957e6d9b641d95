import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { SetupError } from '@crewline/contracts';
import { afterAll, describe, expect, it, onTestFinished } from 'vitest';
import { createSandbox, defaultLimits, workspaceExcess } from './index.ts';

const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'sandbox-')));
const PNG = Buffer.from('89504e470d0a1a0a00', 'hex');

function write(path, content, mode = 0o644) {
  fs.mkdirSync(join(root, path, '..'), { recursive: true });
  fs.writeFileSync(join(root, path), content, { mode });
  return join(root, path);
}

// A toolchain under a private home, with the data folder and a registry's password inside it.
write('home/jdk/bin/java', '#!/bin/sh\necho "java $1"', 0o755);
write('home/jdk/etc/npmrc', 'top-secret');
write('home/jdk/data/job.txt', 'top-secret');
write('home/notes.txt', 'top-secret');
fs.chmodSync(join(root, 'home'), 0o700);

const options = {
  driver: 'auto',
  network: 'none',
  environment: { HOME: join(root, 'home'), PATH: join(root, 'home/jdk/bin') },
  hidden: [join(root, 'home'), join(root, 'home/jdk/data')],
  programs: {
    greet: write('greet.js', "import word from 'word'; console.log(word, process.argv[2]);", 0o600),
  },
  packages: { word: join(write('word/index.js', "module.exports = 'hello';"), '..') },
  limits: { folderFiles: 50 },
};
const shared = createSandbox(options);

afterAll(async () => {
  await shared.close();
  fs.rmSync(root, { recursive: true, force: true });
});

async function run(command, rest = {}, sandbox = shared) {
  const folder = rest.folder ?? fs.mkdtempSync(join(root, 'workspace-'));
  await sandbox.adopt(folder);
  const signal = new AbortController().signal;
  return sandbox.run({
    command,
    folder,
    cacheFolder: join(root, 'cache'),
    timeoutMs: 60_000,
    signal,
    ...rest,
  });
}

function another(changes) {
  const sandbox = createSandbox({ ...options, ...changes });
  onTestFinished(() => sandbox.close());
  return sandbox;
}

describe('what a command finds', () => {
  it('runs a toolchain from under a home folder, without what is hidden around and inside it', async () => {
    const { output } = await run(`java works; cd ${root}/home; cat notes.txt jdk/etc/npmrc jdk/data/job.txt`);
    expect(output).toContain('java works');
    expect(output).not.toContain('top-secret');
  });

  it.for(['auto', 'none'])('has the given programs on its PATH, with their packages (%s)', async (driver) => {
    expect((await run('greet "a b"', {}, another({ driver }))).output).toBe('hello a b\n');
  });

  it("keeps the job's cache between commands, but neither /tmp nor the home folder", async () => {
    await run('echo kept >$XDG_CACHE_HOME/note; echo lost | tee $TMPDIR/note ~/note');
    expect((await run('cat {$XDG_CACHE_HOME,$TMPDIR,~}/note 2>/dev/null')).output).toBe('kept\n');
  });

  it('gets its text unchanged, and is not found by it in a process list', async () => {
    const { output } = await run(
      `printf '%s\\n' '{a} $1 \`b\` "é日本"'; cat /proc/*/cmdline | grep -ac 'needl[e]' # needle`,
    );
    expect(output).toBe('{a} $1 `b` "é日本"\n0\n');
  });

  it('starts in cwd, given as relative or as pwd prints it', async () => {
    const folder = join(write('nested/a b/file', ''), '../..');
    for (const cwd of ['a b', './a b/', '/workspace/a b']) {
      expect((await run('ls', { folder, cwd })).output).toBe('file\n');
    }
    expect(await run('echo ran', { folder, cwd: 'absent' })).toMatchObject({
      exitCode: 126,
      output: expect.stringMatching(/absent: No such file or directory\n$/),
    });
  });

  it.for([
    ['echo ran', '../other', 'cwd must be'],
    ['echo ran', '/etc', 'cwd must be'],
    ['echo \0', '.', 'NUL'],
    [`echo ${'x'.repeat(100_000)}`, '.', 'longer than 100000 bytes'],
  ])('refuses bad input, case %$', async ([command, cwd, reason]) => {
    expect(await run(command, { cwd })).toMatchObject({
      exitCode: 126,
      output: expect.stringContaining(reason),
    });
  });

  it('keeps many commands apart', async () => {
    const results = await Promise.all(
      Array.from({ length: 40 }, (_, n) => run(`echo ${n} >/tmp/n; cat /tmp/n`)),
    );
    expect(results.map(({ output }) => Number(output))).toEqual(results.map((_, n) => n));
  });
});

describe('what a command leaves', () => {
  it('passes on plain PNG files as screenshots, and never a link, a pipe or other content', async () => {
    const secret = write('secret.png', PNG);
    const screenshotFolder = join(root, 'screenshots');
    const plant = `ln -s ${secret} link.png; mkfifo pipe.png; mkdir folder.png; echo '<script>' >text.png`;
    await run(`cd $CREWLINE_SCREENSHOTS; ${plant}; base64 -d <<<${PNG.toString('base64')} >page.png`, {
      screenshotFolder,
    });
    expect(fs.readdirSync(screenshotFolder)).toEqual(['page.png']);
    expect(fs.readFileSync(join(screenshotFolder, 'page.png'))).toEqual(PNG);
  });

  it.runIf(process.getuid() === 0)('is adopted without following its links', async () => {
    const outside = write('outside/file', '');
    const folder = join(write('linked/file', ''), '..');
    fs.symlinkSync(outside, join(folder, 'to-file'));
    fs.symlinkSync(join(outside, '..'), join(folder, 'to-folder'));
    await shared.adopt(folder);
    expect(fs.statSync(join(folder, 'file')).uid).not.toBe(0);
    expect([fs.statSync(outside).uid, fs.statSync(join(outside, '..')).uid]).toEqual([0, 0]);
  });

  it('is stopped while it grows past the limit on files, and told what to remove', async () => {
    const folder = fs.mkdtempSync(join(root, 'growing-'));
    const result = await run('touch small; mkdir logs; while :; do touch logs/$((n++)); sleep 0.02; done', {
      folder,
    });
    expect(result.output).toMatch(
      /Stopped\. The workspace holds .* the limit is 10 GB in 50 files.*Largest: logs/,
    );
    expect(await workspaceExcess(folder)).toBeNull();
    write(join(folder.slice(root.length), 'video'), Buffer.alloc(3 * 1024 ** 2, 1));
    expect(await workspaceExcess(folder, { ...defaultLimits, folderBytes: 1024 ** 2 })).toContain(
      'Largest: video (3 MB in 1 file)',
    );
  });
});

describe('a sandbox that cannot work', () => {
  it.for([
    [{ driver: 'chroot' }, /no sandbox named "chroot".*auto, bubblewrap, sandbox-runtime, none/],
    [{ network: ['https://a.test/'] }, /CREWLINE_SANDBOX_NETWORK holds "https:\/\/a.test\/"/],
    [
      { limits: { memoryBytes: 1000 } },
      /^The bubblewrap sandbox cannot run a command \(.*\)\. bubblewrap needs user namespaces.*$/,
    ],
  ])('says why in one line and runs nothing, case %$', async ([changes, reason]) => {
    const sandbox = another(changes);
    const folder = fs.mkdtempSync(join(root, 'idle-'));
    expect(await sandbox.problem()).toMatch(reason);
    await expect(run('touch ran', { folder }, sandbox)).rejects.toThrow(SetupError);
    expect(fs.readdirSync(folder)).toEqual([]);
  });

  it('is probed again, and works once the cause is fixed', async () => {
    const sandbox = another({ programs: { late: join(root, 'late.js') } });
    expect(await sandbox.problem()).toContain('npm run build');
    write('late.js', '');
    expect(await sandbox.problem()).toBeNull();
  });
});

it('runs nothing after a cancel, and ends running commands when it closes', async () => {
  const sandbox = another({});
  const folder = fs.mkdtempSync(join(root, 'closing-'));
  expect((await run('touch early', { folder, signal: AbortSignal.abort() }, sandbox)).ending).toBe('aborted');
  const running = run('touch begun; sleep 999', { folder }, sandbox);
  await expect.poll(() => fs.readdirSync(folder), { timeout: 30_000 }).toEqual(['begun']);
  await sandbox.close();
  expect((await running).ending).toBe('aborted');
});
