import { findExecutable } from '@crewline/programs';
import { assign, complete, crew, TestStack, writeAll } from '@crewline/testing';
import { execa } from 'execa';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { ARITHMETIC, PAGE } from './calculator.ts';

const stack = await TestStack.start();
afterAll(() => stack.stop());

const has = (program) => findExecutable(program, process.env.PATH) !== undefined;

function build(check, ...rounds) {
  const coder = rounds.map((files) => [...writeAll(files), complete()]);
  return stack.build(crew({ planner: [[assign(1, { requirements: ['FR-1'], check })]], coder }));
}

const CHECKED = {
  status: 'succeeded',
  verification: { status: 'passed', requirements: [{ status: 'checked' }] },
};

describe.concurrent('a generated project', () => {
  test('in Node installs its dependency and passes its tests, and the commands in its AGENTS.md work', async () => {
    const job = await build('npm test', {
      'package.json': JSON.stringify({
        scripts: { test: 'node --test', start: 'node odd.js' },
        dependencies: { 'is-number': '7.0.0' },
      }),
      'odd.js':
        "const isNumber = require('is-number');\nexports.isOdd = (value) => isNumber(value) && value % 2 === 1;\n",
      'odd.test.js':
        "require('node:test')('odd', () => require('node:assert')(require('./odd.js').isOdd('3')));\n",
    });
    expect(job).toMatchObject({ ...CHECKED, howToRun: ['npm install', 'npm start'] });
    const [, commands] = /## Test\n\n```sh\n([^`]*)```/.exec(await stack.text(job, 'code/AGENTS.md'));
    expect(
      (await execa('sh', ['-ec', commands], { cwd: join(await stack.download(job), 'code') })).stdout,
    ).toContain('pass 1');
  });

  test.skipIf(!has('python3'))('in Python installs its dependency and passes its tests', async () => {
    const job = await build('pytest -q', {
      'requirements.txt': 'six==1.16.0\n',
      'words.py': 'import six\n\ndef shout(data):\n    return six.ensure_str(data).upper()\n',
      'test_words.py': "from words import shout\n\ndef test_shout():\n    assert shout(b'a') == 'A'\n",
    });
    expect(job).toMatchObject(CHECKED);
    expect(job.verification.checks.map(({ source, status }) => `${source} ${status}`)).toEqual([
      'task passed',
      'project passed',
      'run passed',
    ]);
  });

  test.skipIf(!has('chromium'))('with a dead button is caught in a browser, and fixed', async () => {
    const dead = {
      'index.html': PAGE.replace('<button>6', '<button onclick="event.stopPropagation()">6'),
      'style.css': '',
      'calculate.js': ARITHMETIC,
    };
    const job = await build(
      "check-page index.html 'click 7' 'click *' 'click 6' 'expect 7*6' 'click =' 'expect 42'",
      dead,
      { 'index.html': PAGE },
    );
    expect(stack.model.callsFor(job.idea, 'coder')[1].news).toMatch(/check-page: failed: .*7\*6/);
    expect(job).toMatchObject(CHECKED);
    expect(await stack.paths(job)).toContain('reports/screenshots/index-html.png');
  });
});
