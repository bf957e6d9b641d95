import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { describe, expect, it } from 'vitest';
import { testDesktop } from './test-desktop.ts';

const me = `${process.getuid()}:${process.getgid()}`;
const owners = process.getuid() === 0 ? [me, '4321:4321'] : [me];

describe.runIf(process.platform === 'linux')('bash', () => {
  it.for(owners)(
    'changes a private folder of %s, sees nothing else, and leaves every owner',
    async (owner) => {
      await using desk = testDesktop({ 'dir/a': 'one\n', b: 'old\n' });
      execFileSync('chown', ['-R', owner, desk.path('')]);
      execFileSync('chmod', ['-R', 'go-rwx', desk.path('')]);
      const command = `echo two >> dir/a && sed -i s/old/new/ b && mkdir made && mv dir made/ && id -u && whoami && ! cat ${desk.path('../outside/secret.txt')} && ! touch /usr/crewline-test`;
      const { ok, content } = await desk.call('bash', { command });
      expect({ ok, content }).toMatchObject({
        ok: true,
        content: expect.stringMatching(/^Exit code 0\n[1-9]\d*\nsandbox\n/),
      });
      await desk.call('cp', { src: 'b', dst: 'copies/' });
      expect([desk.read('made/dir/a'), desk.read('copies/b')]).toEqual(['one\ntwo\n', 'new\n']);
      expect(new Set(Object.values(desk.snapshot()).map((facts) => facts.split(' ')[1]))).toEqual(
        new Set([owner]),
      );
      expect((await desk.undo()).notRestored).toEqual([
        { what: expect.stringContaining('bash: echo two'), why: expect.any(String) },
      ]);
    },
  );

  it('cannot read, move or remove the data folder or .env inside the folder', async () => {
    await using desk = testDesktop({ a: 'kept', b: '', '.env': 'TOP SECRET' }, { dataFolder: 'app/data' });
    await desk.call('rm', { path: 'a' });
    const { content } = await desk.call('bash', {
      command: 'cat .env; ls app/data; mv app/data x; mv app y; rm -rf app .env b',
    });
    expect(content).not.toMatch(/TOP SECRET|journal/);
    expect((await desk.undo()).restored).toEqual(['remove a']);
    expect([desk.read('a'), desk.read('.env'), fs.existsSync(desk.path('b'))]).toEqual([
      'kept',
      'TOP SECRET',
      false,
    ]);
  });
});
