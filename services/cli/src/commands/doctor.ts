import { errorMessage, printable } from '@crewline/contracts';
import { findProgram } from '@crewline/programs';
import {
  builderModels,
  definitionsOf,
  isSetting,
  loadSettings,
  modelFor,
  readSources,
  THE_ENVIRONMENT,
  userFilePath,
  type Settings,
  type Sources,
} from '@crewline/settings';
import { openStore } from '@crewline/workspace';
import type { Command } from 'commander';
import { execa } from 'execa';
import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import * as z from 'zod';
import { bundleOf } from '../bundles.ts';
import { EXIT } from '../exit-status.ts';
import { paint, print, toJson } from '../terminal/output.ts';
import { addCommand, exitWith } from './declare.ts';

export interface Finding {
  status: 'ok' | 'warning' | 'failed';
  detail: string;
}

/** Says where each setting in force came from, and shows no value. */
function examineSources({ environment, origins, remarks }: Sources): [string, Finding][] {
  const userFile = userFilePath(environment);
  const given = Object.entries(origins).filter(
    ([name, origin]) => isSetting(name) || origin !== THE_ENVIRONMENT,
  );
  const lines = [...new Set(given.map(([, origin]) => origin))].map((source) => {
    const names = given.flatMap(([name, origin]) => (origin === source ? name : []));
    return `From ${source}: ${names.join(', ')}.`;
  });
  const own = `Your file for every folder is ${userFile}${existsSync(userFile) ? '' : ', which does not exist yet'}.`;
  const findings: Finding[] = [
    ...[own, ...lines].map((detail) => ({ status: 'ok' as const, detail })),
    ...remarks.map(({ text, stops }): Finding => ({ status: stops ? 'failed' : 'warning', detail: text })),
  ];
  return findings.map((finding) => ['settings', finding]);
}

async function examineRedis({ REDIS_URL }: Settings): Promise<Finding> {
  if (!REDIS_URL) {
    const program = await findProgram('redis');
    return program
      ? { status: 'ok', detail: `${program.path} is started with the stack.` }
      : {
          status: 'warning',
          detail: 'None is installed; the first run fetches one. Or set CREWLINE_REDIS_URL.',
        };
  }
  const { connectRedis } = await import('@crewline/runtime');
  const redis = await connectRedis(REDIS_URL, false, { warn() {} });
  const isDurable = (await redis.info('persistence').finally(() => redis.disconnect())).includes(
    'aof_enabled:1',
  );
  return isDurable
    ? { status: 'ok', detail: 'It answers, evicts nothing and keeps an append-only file.' }
    : { status: 'warning', detail: 'It answers, but a restart loses jobs. Set appendonly to yes.' };
}

async function examineStore(settings: Settings): Promise<Finding> {
  const { objects, location } = await openStore(settings);
  const key = `doctor-${randomUUID()}`;
  await objects.put(key, '');
  await Promise.all([objects.folders('uploads'), objects.text(key)]).finally(() => objects.remove(key));
  return { status: 'ok', detail: `${location} can be written, read and listed.` };
}

async function examineExecutor(settings: Settings): Promise<Record<'sandbox' | 'browser', Finding>> {
  const { stdout } = await execa(process.execPath, [bundleOf('tool-executor', 'probe')], {
    env: settings.environment,
  });
  const problem = z.string().nullable();
  const { sandbox, browser } = z.object({ sandbox: problem, browser: problem }).parse(JSON.parse(stdout));
  const working: Finding =
    settings.CREWLINE_SANDBOX === 'none'
      ? { status: 'warning', detail: 'CREWLINE_SANDBOX is none, so commands run with all your rights.' }
      : { status: 'ok', detail: 'A command ran in it.' };
  return {
    sandbox: sandbox ? { status: 'failed', detail: sandbox } : working,
    browser: browser
      ? { status: 'warning', detail: browser }
      : { status: 'ok', detail: 'A page was checked in it.' },
  };
}

/** Agents that share a model share one call. */
async function examineModels(settings: Settings): Promise<[string, Finding][]> {
  const { examineModel } = await import('./examine-model.ts');
  const own = [...definitionsOf(settings).agents.values()].map(({ name, model }) =>
    modelFor(settings, name, model),
  );
  const choices = [...builderModels(settings), ...own];
  const distinct = [
    ...new Map(choices.map((choice) => [JSON.stringify({ ...choice, maxTurns: 0 }), choice])).values(),
  ];
  const findings: [string, Finding][] = [];
  for (const choice of distinct) {
    findings.push([
      'model',
      choice.ok ? await examineModel(choice) : { status: 'failed', detail: choice.problem },
    ]);
  }
  return findings;
}

async function doctor({ json = false }): Promise<number> {
  const sources = readSources();
  const settings = loadSettings(sources.environment);
  const isStopped = sources.remarks.some(({ stops }) => stops);
  const failed = (error: unknown): Finding => ({ status: 'failed', detail: errorMessage(error) });
  const [redis, store, executor, models] = await Promise.all([
    examineRedis(settings).catch(failed),
    settings.CREWLINE_STORE_URL ? examineStore(settings).catch(failed) : null,
    examineExecutor(settings),
    // The key could go to the wrong endpoint.
    isStopped ? [] : examineModels(settings),
  ]);
  const findings = [
    ...examineSources(sources),
    ['redis', redis] as const,
    ...(store ? [['store', store] as const] : []),
    ...Object.entries(executor),
    ...models,
  ].map(([name, finding]) => ({ name, ...finding }));
  const colours = { ok: paint.green, warning: paint.yellow, failed: paint.red };
  const lines = findings.map(
    ({ name, status, detail }) =>
      `${colours[status](status.padEnd(7))} ${name.padEnd(8)} ${printable(detail)}`,
  );
  print(json ? toJson({ items: findings }, 2) : lines.join('\n'));
  return findings.some(({ status }) => status === 'failed') ? EXIT.usage : EXIT.ok;
}

export function addDoctorCommand(program: Command): void {
  addCommand(program, 'doctor', 'check the settings, Redis, the sandbox, the browser and the model', 'doctor')
    .option('--json', 'print JSON')
    .action(exitWith(doctor));
}
