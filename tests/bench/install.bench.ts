import type { Job } from '@crewline/contracts';
import { assign, complete, crew, run, temporaryFolder } from '@crewline/testing';
import { execa } from 'execa';
import { readdirSync, readFileSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { BenchStack } from './bench-stack.ts';
import { figure, type Figure } from './figure.ts';
import { median, milliseconds, range } from './meters.ts';

/** An ordinary web service with its tools. */
const MANIFEST = {
  scripts: { test: 'node --test' },
  dependencies: { express: '4.21.2', pino: '9.5.0', zod: '3.23.8' },
  devDependencies: { eslint: '8.57.1', jest: '29.7.0', typescript: '5.6.3' },
};

export async function benchInstall(): Promise<Figure[]> {
  const root = temporaryFolder();
  const project = join(root, 'project');
  await mkdir(project);
  await writeFile(join(project, 'package.json'), JSON.stringify(MANIFEST));
  await writeFile(
    join(project, 'app.test.js'),
    "require('node:test')('loads', () => void require('express'));\n",
  );
  const npm = (cache: string, ...args: string[]) =>
    execa('npm', [...args, '--no-audit', '--cache', join(root, cache)], { cwd: project });
  await npm('for-the-lock', 'install', '--package-lock-only', '--ignore-scripts');
  const { stdout } = await execa('tar', ['-cz', '-C', project, '.'], { encoding: 'buffer' });
  const coldMs = await milliseconds(() => npm('bare', 'ci'));
  await rm(join(project, 'node_modules'), { recursive: true });
  const warmMs = await milliseconds(() => npm('bare', 'ci'));
  await rm(root, { recursive: true });

  await using bench = await BenchStack.start();
  const { stack } = bench;
  const upload = await stack.client.upload(new Blob([stdout]));
  /** From the post until the model has the result of the coder's first command. */
  async function firstCommandMs(pipeline: string, tasks: number): Promise<number> {
    let answeredAt: number | undefined;
    const script = crew({
      planner: [range(tasks).map((n) => assign(n + 1, { depends_on: [] }))],
      coder({ turn, task }) {
        if (turn === 0) return [run(`node -p "require.resolve('express')" > ${task}.txt`)];
        answeredAt ??= performance.now();
        return [complete()];
      },
    });
    const postedAt = performance.now();
    const job: Job = await stack.build(script, {
      pipeline,
      upload,
      check: 'grep express 1.txt',
      env: { npm_config_logs_max: '1000' },
    });
    if (job.verification.status !== 'passed')
      throw new Error(`The job is ${job.status}: ${job.reason?.message}`);
    await bench.quiet();
    return (answeredAt ?? NaN) - postedAt;
  }
  const firstMs = await firstCommandMs('plan', 8);
  const logs = join(stack.dataFolder, 'caches/key-admin/entries/packages/npm/_logs');
  const installs = readdirSync(logs).filter((name) =>
    /argv "ci"/.test(readFileSync(join(logs, name), 'utf8')),
  ).length;
  if (installs === 0) throw new Error("npm's logs show no install");
  const later = [];
  for (const _ of range(3)) later.push(await firstCommandMs('quick', 1));

  return [
    figure('A bare `npm ci` with an empty cache', coldMs / 1000, 's'),
    figure('… with a full cache', warmMs / 1000, 's'),
    figure("A first job, from its post to a coder's first command", firstMs / 1000, 's'),
    figure('… its installs, for eight tasks and the checks', installs, '', { atMost: 1 }),
    figure('A later job, the same, median', median(later) / 1000, 's'),
    figure('… over the bare install with an empty cache', median(later) / coldMs, '×', { under: 0.2 }),
  ];
}
