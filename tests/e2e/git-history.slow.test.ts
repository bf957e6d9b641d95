import { complete, crew, run, TestStack, write } from '@crewline/testing';
import { randomBytes, randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { git, putFiles, userRepository } from './project-folder.ts';

const stack = await TestStack.start({ services: ['gateway', 'coder', 'tool-executor'] });
afterAll(() => stack.stop());

const secret = () => `Zq7x9${randomBytes(8).toString('hex')}`;

/** `heard` is what the coder's first calls printed. */
async function runFrom(from: string, calls, ...flags: string[]) {
  const idea = `Change it ${randomUUID()}`;
  stack.model.play(idea, crew({ coder: [calls, [write(`${randomUUID()}.txt`, 'x'), complete()]] }));
  const args = ['run', idea, '--from', from, '--pipeline', 'quick', '--yes', '--json', ...flags];
  const { stdout, stderr } = await stack.cli(args);
  expect(stdout, stderr).toMatch(/^\{/);
  return {
    job: JSON.parse(stdout),
    heard: stack.model.calls.findLast(({ opening, turn }) => opening.includes(idea) && turn === 1).news,
  };
}

test("commands and checks see the user's history, also in a follow-up, with its secrets masked, and the result grows from it", async () => {
  const folder = await userRepository(stack.folder, {
    'a.txt': 'one\n',
    'old.env': `KEY=${secret()}\n`,
    'new.env': `KEY=${secret()}\n`,
  });
  await git(folder, 'tag', '--annotate', '--message=Release', 'v1.2');
  await git(folder, 'rm', '--quiet', 'old.env');
  await git(folder, 'commit', '--quiet', '--message=Drop the key');
  await git(folder, 'remote', 'add', 'origin', '/srv/private.git');

  const first = await runFrom(
    folder,
    [
      run(
        'echo "[$(git status --short)$(git remote)]"; git describe; git log -p; echo two >> a.txt; git diff; rm new.env',
      ),
    ],
    '--check',
    'git describe | grep ^v1.2- && git diff --quiet',
  );
  expect(first.heard).toContain(`[]\n${await git(folder, 'describe')}\n`);
  expect(first.heard).toMatch(/-KEY=\[secret:[^]*\n one\n\+two/);
  expect(first.job.verification.status).toBe('passed');
  const code = join(await stack.download(first.job), 'code');
  expect(await git(code, 'rev-parse', 'HEAD~')).toBe(await git(folder, 'rev-parse', 'HEAD'));
  expect(await git(code, 'remote')).toBe('');

  const second = await runFrom(first.job.id, [run('git describe; git blame a.txt; git log -p -- "*.env"')]);
  expect(second.heard).toMatch(/v1\.2-\d-g[^]*\(Test .* one\n.*\(Crewline .* two[^]*Drop the key/);
  expect(first.heard + second.heard).not.toContain('Zq7x9');
});

test('a credential that stays behind is in no commit, although it was once committed', async () => {
  const [env, key] = [`KEY=${secret()}\n`, secret()];
  const folder = await userRepository(stack.folder, {
    'web/a.txt': 'one\n',
    'web/.env': env,
    'web/deploy': key,
    'outside.txt': 'x',
  });
  await git(folder, 'rm', '--quiet', '--cached', 'web/.env');
  await git(folder, 'rm', '--quiet', 'web/deploy');
  await git(folder, 'commit', '--quiet', '--message=Untrack');
  putFiles(folder, { '.gitignore': '.env\n', 'web/id_rsa': key });
  const { heard } = await runFrom(join(folder, 'web'), [
    run(
      'git log --format=%s --name-only; echo "found $(git cat-file --batch --batch-all-objects | grep -ac "Zq7x[9]\\|outside")"',
    ),
  ]);
  expect(heard).toMatch(/Untrack\nBegin\n\na\.txt\nfound 0/);
});

test('what a command does to its .git runs nowhere else, and changes neither the checks nor the result', async () => {
  const folder = await userRepository(stack.folder, { 'a.txt': 'one\n' });
  const mark = join(stack.folder, 'ran-outside');
  const spoil = `
    printf '#!/bin/sh\\ntouch ${mark}\\n' > .git/hooks/post-index-change; chmod +x .git/hooks/*
    git commit -qam Spoiled --allow-empty; git tag spoiled
    git config core.fsmonitor 'touch ${mark}'; git config filter.x.clean 'touch ${mark}'
    echo '* filter=x' > .git/info/attributes; echo '*' > .git/info/exclude
    for file in .git/objects/pack/*; do chmod u+w $file; echo broken > $file; done
    echo two >> a.txt`;
  const check = 'git fsck && test -z "$(git tag)" && git log | grep Begin && rm -rf .git';
  const { job } = await runFrom(folder, [run(spoil)], '--check', check);
  expect(job.verification.status).toBe('passed');
  expect(await stack.text(job, 'code/a.txt')).toBe('one\ntwo\n');
  expect((await stack.paths(job)).filter((path) => path.includes('.git/'))).toEqual([]);
  expect(job.leftOut).toEqual([]);
  expect(existsSync(mark)).toBe(false);
});
