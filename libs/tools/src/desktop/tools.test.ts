import * as fs from 'node:fs';
import { desktopTools, policySchema, ruleFor } from '@crewline/contracts';
import { describe, expect, it } from 'vitest';
import { desktopHandlers } from './handlers.ts';
import { testDesktop } from './test-desktop.ts';

describe('the declarations', () => {
  it('each have a handler', () => {
    expect(desktopHandlers.map(({ declaration }) => declaration)).toEqual(desktopTools);
  });

  it('make rm and bash ask under the laxest policy, unless the operator names the tool', () => {
    const asking = (policy) =>
      desktopTools
        .filter(({ name, impact }) => ruleFor(policySchema.parse(policy), name, impact, true) === 'ask')
        .map(({ name }) => name);
    expect(asking({ confirm: 'never' })).toEqual(['rm', 'bash']);
    expect(asking({ tools: { rm: 'allow' } })).toEqual(['bash']);
  });
});

describe('mv and cp', () => {
  it('rename, go into a folder that exists, and make the folder for a glob, a list or a final slash', async () => {
    await using desk = testDesktop({
      a: '',
      b: '',
      c: '',
      d: '',
      e: '',
      f: '',
      'x.png': '',
      'y.jpg': '',
      'dir/': '',
    });
    for (const [src, dst] of [
      ['a', 'new/name'],
      ['b', 'dir'],
      ['c', 'slash/'],
      [['d', 'e'], 'list'],
      ['["f"]', 'list'],
      ['*.{png,jpg}', 'pics'],
    ]) {
      expect(await desk.call('mv', { src, dst })).toMatchObject({ ok: true });
    }
    expect(desk.names().join(' ')).toBe(
      'dir/ dir/b list/ list/d list/e list/f new/ new/name pics/ pics/x.png pics/y.jpg slash/ slash/c',
    );
  });

  it.for(['mv', 'cp'])('%s skips a name that is taken and does the rest', async (tool) => {
    await using desk = testDesktop({ a: 'new', b: 'b', 'sub/b': 'other', 'to/a': 'old', dangling: '->none' });
    const { ok, content } = await desk.call(tool, { src: ['a', 'b', 'sub/b'], dst: 'to' });
    expect(ok).toBe(false);
    expect(content).toMatch(/a → to\/a: something else has that name.*\n.*sub\/b → to\/b: something/);
    expect(['a', 'to/a', 'to/b', 'sub/b'].map(desk.read)).toEqual(['new', 'old', 'b', 'other']);
    expect((await desk.call(tool, { src: 'a', dst: 'dangling' })).ok).toBe(false);
    expect((await desk.call(tool, { src: 'sub', dst: 'sub/in' })).content).toContain('inside itself');
  });

  it.for(['mv', 'cp'])('%s never overwrites what appears after the plan was made', async (tool) => {
    const files = Object.fromEntries(Array.from({ length: 20 }, (_, n) => [`a${n}`, 'x']));
    await using desk = testDesktop({ ...files, 'y/': '', z: 'ours', 'to/': '' });
    const watcher = fs.watch(desk.path('to'), () => {
      watcher.close();
      desk.put('to/z', 'theirs');
      desk.put('to/y/', '');
    });
    expect((await desk.call(tool, { src: '*', dst: 'to' })).ok).toBe(false);
    await desk.undo();
    expect([desk.read('z'), desk.read('to/z')]).toEqual(['ours', 'theirs']);
    expect(desk.names()).toEqual(expect.arrayContaining(['y/', 'to/y/']));
  });

  it('answers a second delivery as the first, and changes nothing more', async () => {
    await using desk = testDesktop({ 'a.png': '' });
    const deliver = () => desk.call('mv', { src: '*.png', dst: 'pics' }, 'call');
    const first = await deliver();
    desk.put('b.png', '');
    expect(await deliver()).toEqual(first);
    await desk.undo();
    expect((await deliver()).content).toContain('undone');
    expect(desk.names()).toEqual(['a.png', 'b.png']);
  });
});

describe('names', () => {
  const names = [
    'a b',
    'caf\u00e9',
    're\u0301sume\u0301',
    '🏖️',
    'two\nlines',
    '-rf',
    '*',
    'x [1]',
    'at 4\u202fPM',
    '.git/HEAD',
  ];

  it.for(names)('%j can be read, copied, moved and removed as a model types it', async (name) => {
    await using desk = testDesktop({ [name]: 'text', 'x 1': 'bystander' });
    const typed = name.normalize('NFC').replace('\u202f', ' ');
    expect((await desk.call('read_file', { file_path: typed })).content).toBe('text');
    await desk.call('cp', { src: typed, dst: 'copy' });
    await desk.call('mv', { src: typed, dst: 'to/' });
    expect([desk.read('copy'), desk.read(`to/${name.split('/').at(-1)}`)]).toEqual(['text', 'text']);
    expect((await desk.call('rm', { path: `to/${typed.split('/').at(-1)}` })).ok).toBe(true);
    expect(desk.names().filter((held) => !held.endsWith('/'))).toEqual(['copy', 'x 1']);
  });

  it.for([
    ['* (1).pdf', 'a (1).pdf'],
    ['r\u00e9s*', 're\u0301s.md'],
    ['two*', '"two\\nlines"'],
    ['**/*.txt', 'x [1]/deep/c.txt'],
    ['x [1]/*/c.*', 'x [1]/deep/c.txt'],
    ['a [0-9].pdf', 'a 1.pdf'],
  ])('the glob %j matches only %j', async ([path, match]) => {
    await using desk = testDesktop({
      'a (1).pdf': '',
      'a 1.pdf': '',
      're\u0301s.md': '',
      'two\nlines': '',
      'x [1]/deep/c.txt': '',
      '.h.txt': '',
      out: '->../outside',
    });
    const lines = (await desk.call('ls', { path })).content.split('\n').slice(1);
    expect(lines.map((line) => line.replace(/ \(0 bytes.*/, ''))).toEqual([match]);
  });
});

describe('ls', () => {
  it('pages and summarises 20,000 files, with empty folders marked', async () => {
    await using desk = testDesktop({ 'empty/': '', 'full/a': '', '0.png': '' });
    for (let n = 1; n < 20_000; n++)
      fs.linkSync(desk.path('0.png'), desk.path(`${n}.${n % 4 ? 'txt' : 'png'}`));
    const { content } = await desk.call('ls', {});
    expect(content).toMatch(
      /^\.: 20,000 files \(0 bytes\), 2 folders\nempty\/ \(empty\)\nfull\/ \(holds 1\)/,
    );
    expect(content).toMatch(/offset=100.*\n\[Most common: 15000 \*\.txt, 5000 \*\.png\]$/);
    expect((await desk.call('ls', { path: '*.png', offset: 4999 })).content.split('\n')).toHaveLength(2);
  });
});

describe('a preview', () => {
  it('counts and names what rm would take, and changes nothing', async () => {
    await using desk = testDesktop({ 'old/a': '123', 'old/\x1b[2J': '45', link: '->old' });
    const before = desk.snapshot();
    expect(await desk.preview('rm', { path: ['old', 'link', 'none'] })).toBe(
      [
        'Archives and removes 2 files (5 bytes), 1 folder, 1 link:',
        '  remove link',
        '  remove old/',
        '  remove "old/\\u001b[2J"',
        '  remove old/a',
        'Will not be done:',
        '  none: nothing has that name; look with ls',
      ].join('\n'),
    );
    expect(await desk.preview('bash', { command: 'rm a\rls' })).toMatch(/rm a\\u000dls\nUndo cannot/);
    expect(desk.snapshot()).toEqual(before);
    expect(fs.existsSync(desk.place.journalFolder)).toBe(false);
  });
});

describe('what is out of reach', () => {
  const everyUse = (path) => [
    ['ls', { path }],
    ['read_file', { file_path: path }],
    ['rm', { path }],
    ['mkdir', { path: `${path}/x` }],
    ...['mv', 'cp'].flatMap((tool) => [
      [tool, { src: path, dst: 'taken' }],
      [tool, { src: 'a', dst: path }],
    ]),
  ];

  it('is all that lies outside, and Crewline’s own files inside', async () => {
    await using desk = testDesktop(
      { a: '', out: '->../outside', '.env': 'TOP SECRET', alias: '->app/data' },
      { dataFolder: 'app/data' },
    );
    await desk.call('mkdir', { path: 'made' });
    const names = () => desk.names().filter((name) => !name.startsWith('app/data/journal/0'));
    const before = names();
    const paths = [
      '..',
      '../outside/secret.txt',
      'out/secret.txt',
      'out/*',
      desk.path('../outside'),
      '~',
      'a\0',
      '.env',
      'APP/data',
      'app/data/journal',
      'alias/journal',
    ];
    for (const [tool, input] of paths.flatMap(everyUse)) {
      expect([tool, input, await desk.call(tool, input)]).toMatchObject([tool, input, { ok: false }]);
    }
    for (const path of ['.', '', '/workspace', 'made/..', 'app', 'ap*', 'app/*', '.e*']) {
      expect((await desk.call('rm', { path })).ok).toBe(false);
      expect((await desk.call('mv', { src: path, dst: 'made' })).ok).toBe(false);
    }
    expect(names()).toEqual(before);
    expect(fs.readdirSync(desk.path('../outside'))).toEqual(['secret.txt']);
  });

  it('does not include a link itself', async () => {
    await using desk = testDesktop({ out: '->../outside' });
    await desk.call('cp', { src: 'out', dst: 'copy' });
    await desk.call('mv', { src: 'out', dst: 'moved' });
    await desk.call('rm', { path: 'moved/' });
    expect(desk.names()).toEqual(['copy']);
    expect(desk.read('copy/secret.txt')).toBe('TOP SECRET');
  });
});
