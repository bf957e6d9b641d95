import { assign, complete, crew, latch, run, TestStack, write } from '@crewline/testing';
import { execa } from 'execa';
import { randomBytes, randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { putFiles, userRepository } from './project-folder.ts';

const stack = await TestStack.start({
  config: 'folders: { home: home }\nagents: { clerk: { prompt: Look., knowledge: home } }',
});
afterAll(() => stack.stop());

/** Every secret here begins alike, so that one search finds any of them. */
const MARK = 'Zq7x9';
const secret = () => MARK + randomBytes(8).toString('hex');
const token = () => `ghp_${(MARK + randomBytes(16).toString('hex')).slice(0, 36)}`;

const tracked = {
  '.gitignore': '*.log\n',
  'app.js': `const client = connect('${token()}');\n`,
  '.env.test': `PORT=3000\nAPI_KEY=${secret()}\n`,
  'test/fixtures/.env': `PASSWORD='${secret()} $x'\n`,
  'test/fixtures/node_modules/m/index.js': 'module.exports = 1;\n',
};
const credentials = {
  '.aws/credentials': `aws_secret_access_key = ${secret()}\n`,
  '.netrc': `machine a login b password ${secret()}\n`,
  id_rsa: secret(),
  'notes.txt': `My token: ${token()}\n`,
  'prod.env': `KEY=${secret()}\n`,
  'terraform.tfstate': `{"password": "${secret()}"}`,
};
const untracked = { ...credentials, 'new.js': '1', 'node_modules/a/index.js': '1' };

const readingEverything = [
  [
    run('grep -r . . && echo $?'),
    ['read_file', { file_path: '.env.test' }],
    ['grep_in_file', { file_path: '.', search_term: '=' }],
  ],
  [write('done.txt', 'x'), complete()],
];

const codeOf = async (job) =>
  (await stack.paths(job)).flatMap((path) => (path.startsWith('code/') ? [path.slice(5)] : [])).sort();

async function expectNoLeak(job) {
  const reports = (await stack.paths(job)).filter(
    (path) => path.endsWith('.md') && !path.startsWith('code/'),
  );
  const texts = await Promise.all(reports.map((path) => stack.text(job, path)));
  const said = JSON.stringify([
    job,
    texts,
    await stack.log(job),
    stack.model.callsFor(job.idea).map(({ body }) => body),
  ]);
  expect(said).toContain('[secret:');
  expect(said).not.toContain(MARK);
}

async function runFrom(folder, coder, ...flags) {
  const idea = `Change app.js ${randomUUID()}`;
  stack.model.play(idea, crew({ coder }));
  const args = ['run', idea, '--from', folder, '--pipeline', 'quick', '--yes', '--json', ...flags];
  const { stdout, stderr } = await stack.cli(args);
  expect(stdout, stderr).toMatch(/^\{/);
  return { job: JSON.parse(stdout), stderr };
}

describe.concurrent('--from', () => {
  test('sends every tracked file, names the credentials that stay behind, and shows no secret', async () => {
    const folder = await userRepository(stack.folder, tracked, { ...untracked, 'debug.log': 'x' });
    const { job, stderr } = await runFrom(
      folder,
      readingEverything,
      '--check',
      'cat .env.test test/fixtures/.env',
    );

    expect(job.verification.status).toBe('passed');
    expect(await codeOf(job)).toEqual([...Object.keys(tracked), 'done.txt', 'new.js'].sort());
    expect(await stack.text(job, 'code/.env.test')).toBe(tracked['.env.test']);
    const named = stderr.match(/^Not sent: .*/gm).join();
    for (const path of Object.keys(credentials)) expect(named).toContain(path);
    expect(stderr).not.toContain(MARK);
    await expectNoLeak(job);
  });

  test("a subfolder keeps its repository's ignore rules, and gets a command that applies the change", async () => {
    const folder = await userRepository(
      stack.folder,
      {
        '.gitignore': '*.local\n',
        '.gitattributes': '* text=auto\n',
        'web app/a.txt': 'one\r\ntwo\r\n',
        'other.txt': 'x',
      },
      { 'web app/db.local': secret() },
    );
    const coder = [[run('sed -i s/two/three/ a.txt'), write('b.txt', 'new\n'), complete()]];
    const { job, stderr } = await runFrom(join(folder, 'web app'), coder);
    expect(await codeOf(job)).toEqual(['a.txt', 'b.txt']);

    await execa('sh', ['-c', /^Apply it: (.*)/m.exec(stderr)[1]], { cwd: '/' });
    const read = (name) => readFileSync(join(folder, 'web app', name), 'utf8');
    expect([read('a.txt').replaceAll('\r', ''), read('b.txt')]).toEqual(['one\nthree\n', 'new\n']);

    const { stdout } = await stack.cli(['get', job.id, '--out', job.id]);
    await execa('sh', ['-c', `${/^Apply it.*?: (.*)/m.exec(stdout)[1]} --reverse`], {
      cwd: join(folder, 'web app'),
    });
    expect(read('a.txt').replaceAll('\r', '')).toBe('one\ntwo\n');
  });
});

describe.concurrent('an archive posted to the gateway', () => {
  async function buildFrom(command) {
    const folder = await userRepository(stack.folder, tracked, untracked);
    const { stdout } = await execa('sh', ['-c', command], {
      cwd: folder,
      encoding: 'buffer',
      stripFinalNewline: false,
    });
    return stack.build(crew({ coder: readingEverything }), {
      pipeline: 'quick',
      upload: await stack.client.upload(new Blob([stdout])),
    });
  }

  test.each([
    ['with its .git', 'tar -cz .'],
    ['wrapped in a folder', 'tar -cz -C .. "${PWD##*/}"'],
    ['without .git', 'tar -cz --exclude=.git .'],
  ])('%s loses only its credentials, which are named', async (_, command) => {
    const job = await buildFrom(command);
    expect(await codeOf(job)).toEqual([...Object.keys(tracked), 'done.txt', 'new.js'].sort());
    expect(job.leftOut.map(({ path }) => path).sort()).toEqual(Object.keys(credentials));
    expect(await stack.text(job, 'reports/final_report.md')).toContain('`id_rsa`: a credential');
    await expectNoLeak(job);
  });

  test('made by git archive arrives whole', async () => {
    const job = await buildFrom(
      'git add id_rsa && git archive --format=tar.gz "$(git -c user.name=T -c user.email=t@localhost stash create)"',
    );
    expect(await codeOf(job)).toEqual([...Object.keys(tracked), 'done.txt', 'id_rsa'].sort());
    await expectNoLeak(job);
  });
});

describe.concurrent('a secret that the model cannot see', () => {
  test('survives a rewrite of its file, an edit and a command, also in a follow-up', async () => {
    const files = { '.env.test': tracked['.env.test'], 'b/.env': tracked['test/fixtures/.env'] };
    const coder = ({ turn, news }) => {
      const [plain, odd] = news.match(/\[secret:\w+\]/g) ?? [];
      if (turn === 0) return [run('cat .env.test b/.env')];
      if (turn > 1) return [complete()];
      return [
        write('.env.test', `PORT=4000\nAPI_KEY=${plain}\n`),
        ['edit_file', { file_path: 'b/.env', old_text: `'${odd}'`, new_text: `'${odd}' # kept` }],
        run(`echo ${plain} > copy.txt`),
        run(`echo "${odd}" > b/.env`),
      ];
    };
    const job = await stack.build(crew({ coder }), {
      pipeline: 'quick',
      files,
      check: 'grep -q 4000 .env.test',
    });
    expect(await stack.text(job, 'code/.env.test')).toBe(files['.env.test'].replace('3000', '4000'));
    expect(await stack.text(job, 'code/b/.env')).toBe(files['b/.env'].replace('\n', ' # kept\n'));
    expect(await stack.text(job, 'code/copy.txt')).toBe(files['.env.test'].split('API_KEY=')[1]);
    expect(stack.model.callsFor(job.idea)[2].news).toContain('the shell would alter');
    await expectNoLeak(job);
    await expectNoLeak(await stack.build(crew({ coder: readingEverything }), { parent: job.id }));
  });

  test("is kept out of a conflict's details and a failed check's output", async () => {
    // Both tasks have their folders before either ends.
    const started = [latch(), latch()];
    const change =
      (port) =>
      async ({ turn }) => {
        started[port - 1].open();
        await Promise.all(started);
        return turn === 0 ? [run(`sed -i s/3000/${port}/ .env.test`), complete()] : [complete()];
      };
    const planner = [[assign(1, { depends_on: [] }), assign(2, { depends_on: [] })]];
    const job = await stack.build(crew({ planner, task1: change(1), task2: change(2) }), {
      files: { '.env.test': tracked['.env.test'] },
      check: 'cat .env.test; false',
    });
    expect(JSON.stringify(await stack.log(job))).toContain('conflicts with yours');
    await expectNoLeak(job);
  });
});

test.concurrent.each([
  [
    { agent: 'desktop', folder: 'home' },
    ['prod.env', 'notes.txt'].map((path) => ['read_file', { file_path: path }]),
  ],
  [{ agent: 'clerk' }, [['search_knowledge', { query: 'token' }]]],
])("a conversation with %j sees no secret in the user's own files", async (request, calls) => {
  putFiles(join(stack.folder, 'home'), credentials);
  const text = `Look ${randomUUID()}`;
  stack.model.play(text, ({ turn, news }) => (turn === 0 ? calls : news));
  const { id } = await stack.client.conversations.start({ ...request, text });
  const { answer } = await stack.client.conversations.get(id, { wait: 120 });
  expect(answer).toContain('My token: [secret:');
  expect(answer).not.toContain(MARK);
});
