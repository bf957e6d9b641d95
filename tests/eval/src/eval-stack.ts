import { CrewlineClient } from '@crewline/client';
import { readAccessKey, type Settings } from '@crewline/settings';
import { ROOT } from '@crewline/testing';
import { execaNode } from 'execa';
import { mkdir, readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

const CLI = join(ROOT, 'bin/crewline.js');
const PATIENCE_SECONDS = 4 * 3600;
/** These would lead to a stack that others use. */
const SHARED = /^(REDIS_URL|CREWLINE_(REDIS_URL|URL|HOST|ACCESS_KEYS?))$/;

/** Starts `crewline up` for one job alone, with the user's settings, keeping all that it writes in the folder. */
export async function startStack(settings: Settings, folder: string, isLocal: boolean) {
  const requests = join(folder, 'requests');
  await mkdir(requests);
  const recorder = pathToFileURL(join(import.meta.dirname, 'record-requests.js'));
  const env = {
    CREWLINE_MODEL_TIMEOUT_SECONDS: String(PATIENCE_SECONDS),
    ...Object.fromEntries(Object.entries(settings.environment).filter(([name]) => !SHARED.test(name))),
    CREWLINE_DATA_DIR: join(folder, 'data'),
    CREWLINE_PORT: '0',
    CREWLINE_EVAL_REQUESTS: requests,
    NODE_OPTIONS: `${settings.environment.NODE_OPTIONS ?? ''} --import=${recorder.href}`,
  };
  const start = (args: string[]) =>
    execaNode(CLI, args, { env, extendEnv: false, stdin: 'ignore', ipc: false, reject: false });

  const up = start(['up', ...(isLocal ? ['--local'] : [])]);
  const url = await new Promise<string>((resolve, reject) => {
    up.stdout.on('data', (text) => {
      const address = /ready at (\S+)/.exec(String(text))?.[1];
      if (address) resolve(address);
    });
    void up.then(({ stderr }) => reject(new Error(`The stack did not start: ${stderr}`)));
  });
  return {
    url,
    client: new CrewlineClient({ url, accessKey: readAccessKey(env.CREWLINE_DATA_DIR) }),
    /** Runs a command against this stack, and returns its standard output. */
    async crewline(args: string[]): Promise<string> {
      const { failed, stdout, stderr } = await start(args);
      if (failed) throw new Error(`crewline ${args[0]} failed: ${stderr}`);
      return stdout;
    },
    /** The bodies sent to models, oldest first. */
    async requests(): Promise<string[]> {
      const names = (await readdir(requests)).sort(new Intl.Collator('en', { numeric: true }).compare);
      return Promise.all(names.map((name) => readFile(join(requests, name), 'utf8')));
    },
    async [Symbol.asyncDispose]() {
      up.kill('SIGINT');
      await up;
    },
  };
}
export type EvalStack = Awaited<ReturnType<typeof startStack>>;
