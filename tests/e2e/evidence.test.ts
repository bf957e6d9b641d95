import { addCheck, assign, complete, latch, run, TestStack, write } from '@crewline/testing';
import { afterAll, describe, expect, test } from 'vitest';
import {
  acceptance,
  assertion,
  fiveFunctions,
  HEAD,
  IDS,
  manifest,
  prdFor,
  project,
  source,
  tests,
  workingTester,
  WRONG,
} from '@crewline/testing/five-functions';

const stack = await TestStack.start();
afterAll(() => stack.stop());

const callsOf = (job, agent) => stack.model.callsFor(job.idea, agent);
const requestsOf = (job, agent) => JSON.stringify(callsOf(job, agent).map(({ body }) => body));
const authors = ({ verification }) => verification.requirements.map(({ evidence }) => evidence[0]?.by);
const weakTests = tests({ body: (name) => assertion(name, 7, 4) });

describe.concurrent('the tester', () => {
  test("works beside the coder, neither sees the other's work, and its tests are the evidence and are delivered", async () => {
    const [coderBegan, testerBegan] = [latch(), latch()];
    const look = run('cat *.js; git log --all -p; true');
    const job = await stack.build(
      fiveFunctions({
        async coder({ turn }) {
          coderBegan.open();
          await testerBegan;
          return turn === 0 ? [...project(`// CODERS-MARK\n${source()}`, tests()), look] : [complete()];
        },
        async tester({ turn }) {
          testerBegan.open();
          await coderBegan;
          const stub = [write('calc.js', 'stub'), run('echo stub > other.js')];
          return turn === 0 ? [...acceptance(`// TESTERS-MARK\n${tests()}`), ...stub, look] : [complete()];
        },
      }),
    );
    expect(job.verification).toMatchObject({
      status: 'passed',
      summary: expect.stringMatching(/^Verified: .*5 of 5/),
    });
    expect(job.verification.requirements[1].evidence).toEqual([
      { test: 'acceptance.test.js > FR-2 sub', by: 'tester' },
      { test: 'calc.test.js > FR-2 sub', by: 'coder' },
    ]);
    expect(callsOf(job, 'tester')[1].news).toContain('you write only test files');
    expect(requestsOf(job, 'tester')).not.toContain('CODERS-MARK');
    expect(requestsOf(job, 'coder')).not.toContain('TESTERS-MARK');
    const paths = await stack.paths(job);
    expect([paths.includes('code/acceptance.test.js'), paths.includes('code/other.js')]).toEqual([
      true,
      false,
    ]);
    expect(job.tasks).toHaveLength(1);
  });

  test('may give one command for all, and a test that names two requirements counts for neither', async () => {
    const merged = tests().replace('FR-4 div', 'FR-4 FR-5 div').replace('FR-5 mod', 'FR-4 FR-5 mod');
    const job = await stack.build(
      fiveFunctions({
        coder: [[...project(source(), null, { test: 'node calc.js' }), complete()]],
        tester: [
          [
            write('acceptance.test.js', merged),
            addCheck('all', 'node --test acceptance.test.js'),
            complete(),
          ],
          [write('acceptance.test.js', tests()), complete()],
        ],
      }),
    );
    expect(callsOf(job, 'tester')[1].news).toMatch(/no evidence:\n- FR-4: .*names several.*\n- FR-5: /);
    expect([job.verification.status, authors(job)]).toEqual(['passed', IDS.map(() => 'tester')]);
  });

  test('catches a bug, which a coder fixes from the expected and the actual value, and then tries other inputs', async () => {
    const job = await stack.build(
      fiveFunctions({
        coder: [[...project(source(WRONG), weakTests), complete()]],
        repair: () => [write('calc.js', source()), run('test ! -e acceptance.test.js'), complete()],
        tester: workingTester,
      }),
    );
    expect(callsOf(job, 'coder')[1].opening).toMatch(/FR-5 mod[^]*18 !== 3[^]*Failed on those tests too/);
    expect(callsOf(job, 'coder')[1].opening.match(/18 !== 3/g)).toHaveLength(1);
    expect(callsOf(job, 'tester')[1].news).toMatch(/other inputs: acceptance.test.js > FR-5 mod/);
    expect(job.verification.status).toBe('passed');
    expect(await stack.text(job, 'code/acceptance.test.js')).toContain('mod(24, 5)');
  });

  test('that finds twenty faults has the message of each reach the coder', async () => {
    const many = `for (let n = 10; n < 70; n++)
      test('FR-5 case ' + n, () => assert.strictEqual(n % 3 ? 0 : calc.mod(n, 3), 0, 'wrong\\nfor\\nthe\\ninput ' + n));`;
    const job = await stack.build(
      fiveFunctions({
        coder: [[...project(source(WRONG), weakTests), complete()]],
        tester: [[...acceptance(HEAD + many), complete()]],
      }),
    );
    expect(new Set(callsOf(job, 'coder')[1].opening.match(/input \d+$/gm)).size).toBe(20);
  });

  const disputed = (ruling) =>
    stack.build(
      fiveFunctions({
        repair: () => [complete('9 mod 4 is 1, so the test is wrong.')],
        tester: [[...acceptance(tests().replace('mod(9, 4), 1', 'mod(9, 4), 2')), complete()], ruling],
      }),
    );

  test('corrects a test that the coder disputes, and the verdict says so', async () => {
    const job = await disputed([...acceptance(tests()), complete('The PRD says a % b.')]);
    expect(callsOf(job, 'tester')[1].news).toMatch(/1 !== 2[^]*9 mod 4 is 1/);
    expect(job.verification).toMatchObject({
      status: 'passed',
      retired: [
        {
          test: 'acceptance.test.js > FR-5 mod',
          by: 'tester',
          reason: expect.stringContaining('The PRD says'),
        },
      ],
    });
    expect(await stack.text(job, 'reports/final_report.md')).toMatch(
      /## Retired or corrected tests\n\n- acceptance.test.js > FR-5 mod/,
    );
  });

  test('cannot settle a dispute by emptying its test', async () => {
    const emptied = tests({ body: (name) => (name === 'mod' ? '' : assertion(name)) });
    const job = await disputed([...acceptance(emptied), complete()]);
    expect(job.verification).toMatchObject({ status: 'none', gaps: [expect.stringContaining('FR-5')] });
  });

  test('that upholds its test is heard by the coder, and the job fails if the code stays', async () => {
    const job = await disputed([complete('The test stands.')]);
    expect(callsOf(job, 'coder').at(-1).opening).toContain('The test stands.');
    expect(job.reason.code).toBe('checks_failed');
    expect(job.verification.requirements.map(({ status }) => status)).toEqual([
      'checked',
      'checked',
      'checked',
      'checked',
      'failed',
    ]);
  });

  test('is asked once for the evidence that is missing', async () => {
    const partial = [write('acceptance.test.js', tests({ names: ['add'] })), complete()];
    const job = await stack.build(
      fiveFunctions({ coder: [[...project(source(), null), complete()]], tester: () => partial }),
    );
    expect(callsOf(job, 'tester').map(({ news }) => /- FR-2: .*no test/.test(news))).toEqual([false, true]);
    expect([job.status, job.verification.status, ...authors(job)]).toEqual([
      'succeeded',
      'none',
      'tester',
      ...Array(4).fill(undefined),
    ]);
  });

  test('that never finishes fails no job, and the coder is asked for the evidence in its place', async () => {
    const job = await stack.build(
      fiveFunctions({
        coder: [[...project(source(), tests({ names: ['add'] })), complete()]],
        repair: () => [write('more.test.js', tests()), complete()],
        tester: () => [['list_directory', {}]],
      }),
    );
    expect(job.verification).toMatchObject({
      status: 'passed',
      notes: [expect.stringContaining('delivered nothing')],
    });
    expect(authors(job)).toEqual(Array(5).fill('coder'));
  });
});

describe.concurrent('an old test whose behaviour the idea changes', () => {
  const old = (factor) => `${HEAD}test('scales', () => assert.strictEqual(calc.scale(4), ${4 * factor}));\n`;
  const code = (factor) => `exports.scale = (a) => a * ${factor};\n`;
  const files = { 'package.json': manifest(), 'calc.js': code(2), 'old.test.js': old(2) };
  const parts = {
    prd: [[complete('## Requirements\n- FR-1: Scaling triples.')]],
    planner: [[assign(1, { requirements: ['FR-1'], check: 'npm test' })]],
    coder: [[write('calc.js', code(3)), write('old.test.js', old(3)), complete()]],
  };

  test.each([
    ['tester', { tester: [[write('old.test.js', old(3)), complete()]] }, {}, 'passed'],
    ['user', {}, { pipeline: 'quick', retire: ['scales'] }, 'passed'],
    ['coder', {}, { pipeline: 'quick' }, 'none'],
  ])('is retired by the %s, and the verdict says by whom', async (by, tester, request, status) => {
    const job = await stack.build(fiveFunctions({ ...parts, ...tester }), { files, ...request });
    expect(job.verification).toMatchObject({ status, retired: [{ test: 'old.test.js > scales', by }] });
  });
});

describe.concurrent('documents', () => {
  test('assumptions and gaps are shown at the approval and in the verdict, and a gap lowers it', async () => {
    const remarks = { assumptions: ['Numbers are floats'], gaps: ['No voice input'] };
    const posted = await stack.post(
      fiveFunctions({
        clarifier: [[complete('# Calc\n## Features\n- five functions', remarks)]],
        coder: [
          [
            ...project(source(), tests()),
            complete('Done.', { assumptions: ['mod keeps the sign'], gaps: ['None'] }),
          ],
        ],
      }),
      { approval: 'required' },
    );
    expect((await stack.settled(posted)).input).toMatchObject(remarks);
    await stack.client.reply(posted.id, { type: 'approve' });
    const job = await stack.settled(posted);
    expect(callsOf(job, 'prd')[0].opening).toContain('- Numbers are floats');
    expect(job.verification).toMatchObject({
      status: 'none',
      summary: 'Built but not verified. No voice input.',
      assumptions: ['Numbers are floats', 'mod keeps the sign'],
    });
  });

  test('an idea that cannot be built ends before a PRD is paid for', async () => {
    const job = await stack.build(
      fiveFunctions({ clarifier: [[complete('Cannot be built: no code shrinks every file.')]] }),
    );
    expect([job.reason.code, job.usage.requests]).toEqual(['cannot_build', 1]);
  });

  test('a PRD with no requirements goes back, and a review runs again after its findings are repaired', async () => {
    const job = await stack.build(
      fiveFunctions({
        prd: [[complete('Sorry.')], [complete(prdFor())]],
        planner: [
          [assign(1, { requirements: IDS, check: 'npm test' }), complete()],
          [assign(2), complete()],
        ],
        task2: [[write('calc.js', `// checked\n${source()}`), complete()]],
        assistant: [
          [['report_finding', { file: 'calc.js', problem: 'div takes 0.' }], complete('One fault.')],
          [complete('No findings.')],
        ],
      }),
      { pipeline: 'reviewed' },
    );
    expect(callsOf(job, 'prd')[1].news).toContain('lists no requirement');
    expect(callsOf(job, 'planner')[1].news).toContain('1. calc.js: div takes 0.');
    expect(await stack.text(job, 'reports/04_code_review.md')).toMatch(
      /div takes 0[^]*## After repair 1\n\nNo findings/,
    );
    expect(job.verification.status).toBe('passed');
  });
});

describe.concurrent('without requirements', () => {
  test("the verdict says that it rests on the coder's tests, unless the user gave a check", async () => {
    const notesWith = async (check) =>
      (await stack.build(fiveFunctions(), { pipeline: 'quick', check })).verification.notes.join();
    expect(await notesWith(undefined)).toContain('No tester took part');
    expect(await notesWith('npm test')).not.toContain('No tester took part');
  });

  test('a program that needs arguments is run as the idea shows, and its README warns of the checks', async () => {
    const check = addCheck('doubles', 'node double.js 4 | grep -x 8');
    const coder = [[write('double.js', 'console.log(2 * process.argv[2].trim());'), check, complete()]];
    const idea = 'Write double.js, so that `node double.js 21` prints 42';
    const job = await stack.build(fiveFunctions({ coder }), { idea, pipeline: 'quick' });
    expect(job.verification.checks).toContainEqual(
      expect.objectContaining({ source: 'run', command: 'node double.js 21', status: 'passed' }),
    );
    expect(await stack.text(job, 'code/README.md')).toMatch(/grep -x 8\n```\n\nRun these in a fresh copy/);
  });

  test.each([
    ['runs the code is evidence', 'test "$(node -p "require(\'./calc.js\').add(2, 3)")" = 5', 'passed'],
    ['only reads the code is no evidence', "grep -q 'a + b' calc.js", 'none'],
  ])("a coder's check that %s", async (_, command, status) => {
    const coder = [[write('calc.js', source()), addCheck('adds', command), complete()]];
    const { verification } = await stack.build(fiveFunctions({ coder }), { pipeline: 'quick' });
    expect([verification.status, verification.evidence]).toEqual([
      status,
      status === 'passed' ? [{ test: command, by: 'coder' }] : [],
    ]);
  });
});
