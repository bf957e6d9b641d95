// The commands that run services.
import { serviceNames, SetupError } from '@crewline/contracts';
import { loadSettings, modelProblem } from '@crewline/settings';
import { Argument, type Command } from 'commander';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import * as z from 'zod';
import { bundleOf } from '../bundles.ts';
import { dashboardLink } from '../dashboard-link.ts';
import { EXIT } from '../exit-status.ts';
import { lockDataFolder, prepareDataFolder, redisSocket, socketFolder } from '../stack/data-folder.ts';
import { appendToLog } from '../stack/stack-log.ts';
import { supervise } from '../stack/supervisor.ts';
import { CREWLINE } from '../terminal/command-name.ts';
import { note, print } from '../terminal/output.ts';
import { wantsLocal } from './choose-model.ts';
import { addCommand, exitWith } from './declare.ts';
import { wholeNumber } from './flags.ts';

const MAX_CODERS = 64;
const warningSchema = z.object({ level: z.number().min(40), msg: z.string() });

async function up(flags: { coders: number; local?: boolean }): Promise<void> {
  if (flags.coders > MAX_CODERS)
    throw new SetupError(`--coders takes at most ${MAX_CODERS}. Each coder runs several tasks at once.`);
  const settings = loadSettings();
  const dataFolder = settings.CREWLINE_DATA_DIR;
  const local = await wantsLocal(settings, flags);
  prepareDataFolder(dataFolder);
  let lock = await lockDataFolder(dataFolder);
  // The Redis of a stack that was just killed needs a moment to end.
  for (let tries = 0; !lock && tries < 12; tries++)
    lock = await sleep(250).then(() => lockDataFolder(dataFolder));
  if (!lock)
    throw new SetupError(
      `A stack is already running on ${dataFolder}. Use it, stop it, or set CREWLINE_DATA_DIR.`,
    );

  await supervise({
    settings,
    lock,
    local,
    coders: flags.coders,
    report: note,
    log(source, line) {
      const isJson = line.startsWith('{"level"') && line.endsWith('}');
      const warning = isJson && warningSchema.safeParse(JSON.parse(line)).data;
      if (warning) note(`${source}: ${warning.msg}`);
      appendToLog(dataFolder, isJson ? line : `${source}: ${line}`);
    },
    onReady({ url, accessKey, isKeyGenerated, hasModel }) {
      // Keys that the operator chose stay out of the output, which may be a service's log.
      const link = dashboardLink({ url, accessKey: isKeyGenerated ? accessKey : undefined });
      print(`Crewline is ready at ${url}\nDashboard: ${link}`);
      if (!settings.REDIS_URL) print(`Redis: ${redisSocket(join(dataFolder, 'sockets'))}`);
      print(`Post a job from another terminal: ${CREWLINE} run "Build a calculator app"`);
      if (!hasModel) note(`Jobs will pause. ${modelProblem(settings)}`);
    },
  });
}

/** The stack that a client starts for itself. Its output goes to the data folder's log. */
async function superviseForClients({ local = false }): Promise<number> {
  const settings = loadSettings();
  const lock = await lockDataFolder(settings.CREWLINE_DATA_DIR);
  if (!lock) return EXIT.waiting;
  await supervise({
    settings,
    lock,
    local,
    coders: 1,
    report: (line) => appendToLog(settings.CREWLINE_DATA_DIR, line),
    log: (source, line) => appendToLog(settings.CREWLINE_DATA_DIR, `${source}: ${line}`),
  });
  return EXIT.ok;
}

/** With no REDIS_URL, the service joins the stack that runs on this data folder. */
async function serve(service: string): Promise<void> {
  const settings = loadSettings();
  const sockets = !settings.REDIS_URL && socketFolder(settings.CREWLINE_DATA_DIR);
  Object.assign(process.env, settings.environment);
  if (sockets) process.env.REDIS_URL = redisSocket(sockets);
  await import(pathToFileURL(bundleOf(service)).href);
  // The service ends the process itself.
  await new Promise(() => {});
}

export function addHostCommands(program: Command): void {
  addCommand(program, 'up', 'run Redis and every service until stopped', 'up --coders 4')
    .option('--coders <n>', 'how many coder processes', wholeNumber, 1)
    .option('--local', 'use an open model on this machine')
    .action(exitWith(up));

  addCommand(program, 'serve', 'run one service, against REDIS_URL or the running stack', 'serve coder')
    .addArgument(new Argument('<service>').choices(serviceNames))
    .action(serve);

  program.command('supervise', { hidden: true }).option('--local').action(exitWith(superviseForClients));
}
