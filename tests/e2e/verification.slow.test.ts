import { assign, complete, crew, HELLO, latch, run, TestStack, until, write } from '@crewline/testing';
import { execa } from 'execa';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';

const stack = await TestStack.start();
afterAll(() => stack.stop());

const says = (word) => [[write('hello.sh', `echo ${word}\n`), complete()]];
const heard = (job, agent, turn) => stack.model.callsFor(job.idea, agent)[turn].news;
const statuses = (job) => job.tasks.map(({ status }) => status);
const report = (job) => stack.text(job, 'reports/final_report.md');
const commits = async (job) =>
  (
    await execa('git', ['log', '--reverse', '--format=%s'], { cwd: join(await stack.download(job), 'code') })
  ).stdout.split('\n');

describe.concurrent('the checks of a job', () => {
  test('a coder that claims success over a failing check never yields succeeded', async () => {
    const job = await stack.build(
      crew({ coder: ({ turn }) => [write('hello.sh', `echo wrong ${turn}`), complete('All tests pass.')] }),
    );
    expect(job).toMatchObject({
      status: 'failed',
      reason: { code: 'checks_failed', message: expect.stringContaining('the same way after a repair') },
      verification: {
        status: 'failed',
        requirements: [{ id: 'FR-1', tasks: [1], checks: [HELLO], status: 'failed' }],
      },
    });
    expect(stack.model.callsFor(job.idea, 'coder')).toHaveLength(4);
    expect(await stack.text(job, 'code/hello.sh')).toBe('echo wrong 3');
  });

  test('a failed check goes back to its coder with its output, also after plain text', async () => {
    const planner = [[assign(1, { requirements: ['fr1'], check: `sh hello.sh && ${HELLO}` })]];
    const job = await stack.build(
      crew({ planner, coder: [[write('hello.sh', 'echo oops; exit 4')], 'Done.', says('hello')[0]] }),
    );
    expect(heard(job, 'coder', 2)).toMatch(/the check of task 1 failed[^]*oops\n\(exit code 4\)/);
    expect(job.verification).toMatchObject({ status: 'passed', requirements: [{ status: 'checked' }] });
  });

  test("a repair round fixes the user's check, which no task can retire", async () => {
    const planner = [
      [assign(1, { requirements: ['FR-1'], check: HELLO })],
      [complete()],
      [assign(2, { replaces: 1 })],
    ];
    const job = await stack.build(crew({ planner, task2: [[write('bye.sh', 'true'), complete()]] }), {
      check: 'sh bye.sh',
    });
    expect(heard(job, 'planner', 2)).toMatch(
      /repair round 1 of 3[^]*the user's check\n\$ sh bye.sh\n.*bye.sh/,
    );
    expect(job).toMatchObject({
      status: 'succeeded',
      verification: { checks: [{ source: 'user', status: 'passed' }] },
    });
  });

  test('repairs stop after three rounds', async () => {
    const planner = ({ turn }) =>
      turn % 2 ? [complete()] : [assign(turn / 2 + 1, { requirements: ['FR-1'] })];
    const coder = ({ task }) => [write('count', `attempt ${task}`), complete()];
    const job = await stack.build(crew({ planner, coder }), { check: 'cat count; false' });
    expect([job.reason.code, job.tasks.length]).toEqual(['checks_failed', 4]);
  });

  test('two tasks that pass alone and fail together fail the job', async () => {
    const alone = (mine) => ({
      depends_on: [],
      requirements: ['FR-1'],
      check: `test "$(ls *.port)" = ${mine}.port`,
    });
    const begun = [latch(), latch()];
    const coder = async ({ task }) => {
      begun[task - 1].open();
      await Promise.all(begun);
      return [write(`${task}.port`, '80'), complete()];
    };
    const job = await stack.build(crew({ planner: [[assign(1, alone(1)), assign(2, alone(2))]], coder }));
    expect([job.reason.code, ...statuses(job)]).toEqual(['checks_failed', 'succeeded', 'succeeded']);
  });

  test('the planner retires a wrong check of its own, and the report says so', async () => {
    const planner = [
      [assign(1, { requirements: ['FR-1'], check: 'sh helo.sh' })],
      [assign(2, { check: HELLO, replaces: 1 })],
    ];
    const job = await stack.build(crew({ planner, task2: ['The code was right.'] }));
    expect(job).toMatchObject({
      status: 'succeeded',
      verification: { requirements: [{ checks: [HELLO], status: 'checked' }] },
    });
    expect(await report(job)).toContain('Task 2 retired check 1, `sh helo.sh`.');
  });

  test('a job that made no files fails, and its planner is told once of what no task covers', async () => {
    const job = await stack.build(crew({ planner: () => 'I would write hello.sh.' }));
    expect(job.reason.code).toBe('no_output');
    expect(
      stack.model.callsFor(job.idea, 'planner').map(({ news }) => news.includes('No task lists FR-1')),
    ).toEqual([false, true]);
  });

  test('a job with no check is built but not verified, and has its guides', async () => {
    const job = await stack.build(crew({ planner: [[assign(1)]] }));
    expect(job).toMatchObject({
      status: 'succeeded',
      verification: { status: 'none', requirements: [{ status: 'unchecked' }] },
    });
    expect(heard(job, 'planner', 1)).toContain('No task lists FR-1');
    expect(await report(job)).toContain('**Built but not verified.**');
    expect(await stack.text(job, 'code/README.md')).toBe('# Greeter\n\nIt greets.\n');
    expect(await stack.paths(job)).toContain('code/AGENTS.md');
  });

  test('checks run in a clean checkout, and what is generated is not committed', async () => {
    const litter = run(
      'mkdir -p node_modules dist lib && touch node_modules/a dist/b lib/c && git init -q lib',
    );
    const job = await stack.build(crew({ coder: [[litter, ...says('hello')[0]]] }), {
      check: 'test ! -e dist && test -f lib/c',
    });
    expect(job.status).toBe('succeeded');
    expect((await stack.paths(job)).filter((path) => path.startsWith('code/'))).toEqual(
      ['AGENTS.md', 'README.md', 'hello.sh', 'lib/c'].map((path) => `code/${path}`),
    );
  });
});

describe.concurrent('a check that means nothing', () => {
  const project = (script, ...calls) => [
    [write('package.json', JSON.stringify({ scripts: { test: script } })), ...calls, ...says('hello')[0]],
  ];
  const testing = [[assign(1, { requirements: ['FR-1'], check: 'npm test' })]];

  test.each([
    [
      '`true`',
      [[assign(1, { requirements: ['FR-1'], check: 'true' })]],
      says('hello'),
      /also passes when the code does nothing/,
    ],
    [
      'a test that needs no code',
      testing,
      project('node --test', write('a.test.js', "require('node:test')('t', () => {})")),
      /also passes when the code does nothing/,
    ],
    ['an empty suite', testing, project('node --test'), /found no tests/],
    [
      "npm's placeholder",
      [[assign(1, { requirements: ['FR-1'] })]],
      project('echo "Error: no test specified" && exit 1'),
      /no command was given for it/,
    ],
    [
      'an absent toolchain',
      [[assign(1, { requirements: ['FR-1'], check: 'flutter test' })]],
      says('hello'),
      /flutter is not installed/,
    ],
  ])('%s checks no requirement, and fails no job', async (_, planner, task1, why) => {
    const job = await stack.build(crew({ planner, task1 }));
    expect(job).toMatchObject({
      status: 'succeeded',
      verification: { status: 'none', requirements: [{ status: 'unchecked' }] },
    });
    expect(await report(job)).toMatch(why);
  });

  test("the project's own tests run though no task names them, and output cannot fake an absent toolchain", async () => {
    const job = await stack.build(crew({ coder: project('echo "sh: 1: npm: not found"; exit 127') }));
    expect(job.reason.code).toBe('checks_failed');
    expect(job.verification.checks.at(-1)).toMatchObject({
      source: 'project',
      command: 'npm test',
      status: 'failed',
    });
  });
});

describe.concurrent('the task graph', () => {
  test('runs a task as soon as its own dependencies have merged, with a commit for each', async () => {
    const thirdStarted = latch();
    const planner = [
      [
        assign(3, { depends_on: [1], requirements: ['FR-1'], check: 'grep seen1 seen3' }),
        assign(1, { depends_on: [] }),
        assign(2, { depends_on: [] }),
        assign(4),
      ],
    ];
    const job = await stack.build(
      crew({
        planner,
        async coder({ task, turn }) {
          if (task === 3) thirdStarted.open();
          if (task === 2) await thirdStarted;
          return turn === 0 ? [run(`ls > seen${task}`)] : [complete()];
        },
      }),
    );
    expect(await stack.text(job, 'code/seen3')).toBe('seen1\nseen3\n');
    expect(await stack.text(job, 'code/seen4')).toBe('seen1\nseen2\nseen3\nseen4\n');
    expect((await commits(job)).toSorted()).toEqual([
      'Describe how to run and check the project',
      ...[1, 2, 3, 4].map((n) => `Do part ${n}`),
    ]);
  });

  test('sends a cycle, an unknown dependency and a repeated number back to the planner', async () => {
    const plan = [
      assign(1, { depends_on: [], requirements: ['FR-1'], check: HELLO }),
      assign(1),
      assign(2, { depends_on: [3] }),
      assign(3, { depends_on: [2] }),
      assign(4, { depends_on: [9] }),
    ];
    const job = await stack.build(crew({ planner: [plan] }));
    expect(heard(job, 'planner', 1)).toMatch(
      /Task 1 succeeded[^]*1 is already used[^]*Task 2 is in a dependency cycle[^]*depends on 9, an unknown task/,
    );
    expect(statuses(job)).toEqual(['succeeded']);
  });

  test('skips what depends on a failed task, and tells the planner why', async () => {
    const planner = [
      [assign(1, { check: 'false', requirements: ['FR-1'] }), assign(2), assign(3, { depends_on: [2] })],
    ];
    const job = await stack.build(crew({ planner }));
    expect(statuses(job)).toEqual(['failed', 'skipped', 'skipped']);
    expect(heard(job, 'planner', 1)).toContain('Task 2 was skipped. It depends on task 1, which failed.');
  });

  test('gives a conflict to its coder with both sides, and takes no markers', async () => {
    const planner = [
      [
        assign(1, { depends_on: [], requirements: ['FR-1'], check: 'grep apples list.txt' }),
        assign(2, { depends_on: [] }),
      ],
    ];
    const secondStarted = latch();
    const posted = await stack.post(
      crew({
        planner,
        task1: async () => (await secondStarted, [write('list.txt', 'apples\n'), complete()]),
        async task2({ turn }) {
          secondStarted.open();
          await until(async () => (await stack.client.job(posted.id)).tasks[0].commit);
          return [
            [write('list.txt', 'pears\n'), write('own.txt', 'x'), complete()],
            [complete()],
            [write('list.txt', 'apples\npears\n'), complete()],
          ][turn];
        },
      }),
    );
    const job = await stack.settled(posted);
    const [, conflict, markers] = stack.model.callsFor(job.idea, 'coder').filter(({ task }) => task === 2);
    expect(conflict.news).toMatch(
      /conflicts with yours in: list.txt[^]*<<<<<<< merged work[^]*apples[^]*pears/,
    );
    expect(markers.news).toContain('Conflict markers are still in: list.txt');
    expect(await stack.text(job, 'code/list.txt')).toBe('apples\npears\n');
    expect(await stack.client.taskDiff(job.id, 2)).toMatch(/ apples\n\+pears\n[^]*own.txt/);
    expect((await commits(job)).slice(0, -1)).toEqual(['Do part 1', 'Do part 2']);
  });
});
