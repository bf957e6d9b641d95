// Runs the commands that Crewline finds in a small project, in a real sandbox.
import { readProject, readTestResults, withReporting, type ProjectShape } from '@crewline/ecosystems';
import { createSandbox, type Command, type CommandResult } from '@crewline/sandbox';
import { mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

/** Contents by path. An object is written as JSON. */
export type SampleFiles = Record<string, string | object>;

const textOf = (content: string | object = '') =>
  typeof content === 'string' ? content : JSON.stringify(content, null, 2);

export function shapeOf(files: SampleFiles): Promise<ProjectShape> {
  const listing = Object.keys(files).map((path) => ({ path, blob: 'blob' }));
  return readProject({ files: async () => listing, text: async (_, path) => textOf(files[path]) }, 'HEAD');
}

/** Projects that share a sandbox and a package cache. */
export async function sampleProjects() {
  const root = await mkdtemp(join(tmpdir(), 'samples-'));
  const sandbox = createSandbox({ driver: 'auto', network: 'registries' });

  async function open(initial: SampleFiles) {
    const files: SampleFiles = {};
    const folder = await mkdtemp(join(root, 'project-'));
    const tools = { folder: `${folder}-tools` };
    const execute = (command: string, options?: Partial<Command>) =>
      sandbox.run({
        command,
        folder,
        tools,
        cacheFolder: join(root, 'cache'),
        // A first install of many packages, from a cold registry cache, can take minutes.
        timeoutMs: 600_000,
        signal: new AbortController().signal,
        ...options,
      });
    const run = async (command: string, options?: Partial<Command>) =>
      execute([...(await shapeOf(files)).activations, command].join('\n'), options);
    const outputOf = ({ exitCode, output }: CommandResult) => {
      if (exitCode !== 0) throw new Error(`The command ended with ${exitCode}:\n${output}`);
      return output;
    };
    const read = (path: string) => readFile(join(folder, path), 'utf8');

    async function write(changed: SampleFiles): Promise<void> {
      Object.assign(files, changed);
      for (const [path, content] of Object.entries(changed)) {
        await mkdir(dirname(join(folder, path)), { recursive: true });
        await writeFile(join(folder, path), textOf(content));
      }
      await sandbox.adopt(folder);
    }

    await write(initial);
    let provisionOutput = '';
    for (const command of (await shapeOf(files)).provisions) {
      const empty = await mkdtemp(join(root, 'empty-'));
      await sandbox.adopt(empty);
      provisionOutput += outputOf(
        await execute(command, { folder: empty, tools: { ...tools, isWritable: true } }),
      );
    }

    return {
      warnings: provisionOutput.split('\n').filter((line) => line.startsWith('warning: ')),
      run,
      read,
      write,
      /** Counts a file that a command has made among the project's own. */
      track: async (path: string) => (files[path] = await read(path)),
      /** Rejects at the first command that fails. */
      async runSteps(...steps: ('installs' | 'relocks' | 'builds')[]): Promise<void> {
        const shape = await shapeOf(files);
        for (const command of steps.flatMap((step) => shape[step])) outputOf(await run(command));
      },
      async check(command?: string) {
        const suite = command ?? (await shapeOf(files)).checks.join(' && ');
        const { exitCode, output, record } = await run(withReporting(suite), { isRecorded: true });
        return { exitCode, output, results: Object.fromEntries(record ? readTestResults(record) : []) };
      },
    };
  }

  async function close(): Promise<void> {
    await sandbox.close();
    await rm(root, { recursive: true, force: true });
  }
  return { open, close };
}
