import { runCli, startCli, TestStack } from '@crewline/testing';
import { execa } from 'execa';
import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';

const config = `
folders:
  inbox: inbox
  vault: { path: vault, keys: [other] }
`;

let stack;
let conversations;
beforeAll(async () => {
  const env = {
    CREWLINE_ACCESS_KEYS: 'owner:key-of-owner,other:key-of-other',
    CREWLINE_ACCESS_KEY: 'key-of-owner',
  };
  stack = await TestStack.start({ services: ['gateway', 'assistant', 'tool-executor'], config, env });
  conversations = stack.client.conversations;
});
afterAll(() => stack?.stop());

function scripted(...turns) {
  const marker = `Tidy ${randomUUID()}`;
  stack.model.play(marker, ({ turn, news }) => turns[turn] ?? `Heard: ${news}`);
  return marker;
}

function freshInbox(names) {
  const inbox = join(stack.folder, 'inbox');
  rmSync(inbox, { recursive: true, force: true });
  mkdirSync(inbox);
  for (const name of names) writeFileSync(join(inbox, name), name);
  return inbox;
}

/** Loaded ahead of an executor, which then dies in its hundredth move, with the file under both names. */
const DIE_IN_MID_MOVE = `
const fs = require('node:fs');
const link = fs.linkSync;
let links = 0;
fs.linkSync = (...paths) => {
  link(...paths);
  if (++links === 100) process.kill(process.pid, 'SIGKILL');
};
require('node:module').syncBuiltinESMExports();
`;

const FINGERPRINT = `find . -printf '%p %y %m %l\\n' | sort; find . -type f -exec cksum {} + | sort`;
const fingerprint = async (folder) => (await execa('sh', ['-c', FINGERPRINT], { cwd: folder })).stdout;

test('on the practice desktop a no changes nothing, a yes removes, and undo restores every byte', async () => {
  const empties = [
    ['rm', { path: 'New Folder*' }],
    ['rm', { path: ['untitled folder', 'old stuff/nothing here'] }],
  ];
  const marker = scripted(
    [
      ['rm', { path: '*.csv' }],
      ['bash', { command: 'rm -rf ./*' }],
    ],
    'Left alone.',
    [['ls', {}], ['mv', { src: 'Screenshot*.png', dst: 'Screenshots/' }], ...empties],
    'Tidied.',
  );
  // A stack of the command's own, since only a local one can be given a path.
  const { REDIS_URL: _, ...env } = stack.env;
  const options = {
    cwd: stack.folder,
    env: { ...env, CREWLINE_PORT: '0', CREWLINE_DATA_DIR: join(stack.folder, 'own'), TMPDIR: stack.folder },
  };
  const cli = startCli(['desktop', '--practice'], options);
  const [, folder, id] = await cli.printed(/Folder: (.*)\nConversation (\w+)/);
  const before = await fingerprint(folder);

  cli.child.stdin.write(`${marker}\nno\n`);
  await cli.printed(/Left alone/);
  expect(cli.stderr).toMatch(/budget FINAL v2\.csv[^]*rm -rf \.\/\*[^]*Allow this\?/);
  expect(await fingerprint(folder)).toBe(before);

  cli.child.stdin.end('Move the screenshots into a folder and delete the empty directories\nyes\n');
  expect(await cli.exited).toBe(0);
  expect(cli.stderr.match(/Allow this\?/g)).toHaveLength(2);
  expect(readdirSync(join(folder, 'Screenshots'))).toHaveLength(5);
  expect(existsSync(join(folder, 'New Folder (2)'))).toBe(false);

  expect(await runCli(['undo', id], options)).toMatchObject({ status: 0, stdout: 'Took back 10 changes.\n' });
  expect(await fingerprint(folder)).toBe(before);
});

test('undo restores every byte after the executor was killed in mid-move', async () => {
  const inbox = freshInbox(Array.from({ length: 1_500 }, (_, index) => `-photo ${index} é.png`));
  const before = await fingerprint(inbox);
  writeFileSync(join(stack.folder, 'die.cjs'), DIE_IN_MID_MOVE);
  await stack.kill('tool-executor', 'SIGINT');
  const doomed = await stack.serve('tool-executor', { NODE_OPTIONS: `--require "${stack.folder}/die.cjs"` });
  const text = scripted([['mv', { src: '*.png', dst: 'Photos/' }]]);
  const { id } = await conversations.start({ agent: 'desktop', folder: 'inbox', text });
  await doomed.exited;
  expect(readdirSync(join(inbox, 'Photos'))).toHaveLength(100);
  expect(readdirSync(inbox).length).toBeGreaterThan(1);

  await conversations.undo(id, { wait: 0 });
  await stack.serve('tool-executor');
  expect(await conversations.get(id, { wait: 60 })).toMatchObject({
    status: 'idle',
    undo: { notRestored: 0 },
  });
  expect(await fingerprint(inbox)).toBe(before);
});

test('a yes holds only for what was shown, and undo says what it could not take back', async () => {
  const inbox = freshInbox(['a.tmp']);
  const text = scripted([
    ['rm', { path: '*.tmp' }],
    ['bash', { command: 'echo made > note.txt' }],
  ]);
  const { id } = await conversations.start({ agent: 'desktop', folder: 'inbox', text });
  expect((await conversations.get(id, { wait: 60 })).input.calls[0].preview).toContain('a.tmp');
  writeFileSync(join(inbox, 'precious.tmp'), 'new');
  await conversations.reply(id, { type: 'approve' });
  expect((await conversations.get(id, { wait: 60 })).input.calls[0].preview).toContain('precious.tmp');
  expect(readdirSync(inbox)).toHaveLength(2);

  await conversations.reply(id, { type: 'approve' });
  await conversations.get(id, { wait: 60 });
  expect(readdirSync(inbox)).toEqual(['note.txt']);
  const { undo } = await conversations.undo(id);
  expect(undo).toMatchObject({
    restored: 2,
    problems: [{ what: expect.stringContaining('bash: echo made') }],
  });
});

test('a caller can name only a folder that is mounted for its key', async () => {
  for (const folder of [
    stack.folder,
    '../inbox',
    'vault',
    `local.${'0'.repeat(32)}`,
    'constructor',
    undefined,
  ]) {
    await expect(conversations.start({ agent: 'desktop', folder })).rejects.toThrow(
      /has mounted in crewline.yaml \(inbox\)/,
    );
  }
  await expect(conversations.start({ folder: 'inbox' })).rejects.toThrow(/goes only with/);
  expect((await stack.client.catalog()).folders).toEqual(['inbox']);
});
