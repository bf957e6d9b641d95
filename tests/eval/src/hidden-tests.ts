import { oneLine, SetupError } from '@crewline/contracts';
import { createSandbox, type Sandbox } from '@crewline/sandbox';
import type { Settings } from '@crewline/settings';
import { cp, mkdir, mkdtemp, readFile, rm } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import * as z from 'zod';
import type { EvalJob } from './jobs.ts';
import { testResultSchema, type TestResult } from './score.ts';

/** Only a last resort: each test has a limit of its own. */
const TIMEOUT_MS = 3_600_000;
/** A file, since long output is clipped. */
const RESULTS = '.hidden-tests.json';

/** Runs hidden tests in Crewline's sandbox, since they run what a model wrote. */
export class HiddenTests {
  private constructor(
    private readonly sandbox: Sandbox,
    private readonly scratch: string,
  ) {}

  static async open(settings: Settings): Promise<HiddenTests> {
    const playwright = createRequire(import.meta.url).resolve('playwright-core/package.json');
    const sandbox = createSandbox({
      driver: settings.CREWLINE_SANDBOX,
      network: settings.CREWLINE_SANDBOX_NETWORK,
      hidden: [settings.CREWLINE_DATA_DIR, resolve('.env')],
      programs: { accept: join(import.meta.dirname, 'accept.js') },
      packages: { 'playwright-core': dirname(playwright) },
    });
    const problem = await sandbox.problem();
    if (problem) throw new SetupError(problem);
    return new HiddenTests(sandbox, await mkdtemp(join(tmpdir(), 'crewline-accept-')));
  }

  /** Tests a copy of these folders, laid over each other in order. */
  async run({ name, ownTests }: EvalJob, layers: (string | undefined)[]): Promise<TestResult[]> {
    const place = await mkdtemp(join(this.scratch, `${name}-`));
    const folder = join(place, 'code');
    await mkdir(folder);
    for (const layer of [...layers, ownTests?.folder])
      if (layer)
        await cp(layer, folder, {
          recursive: true,
          verbatimSymlinks: true,
          filter: (path) => basename(path) !== '.git',
        });
    await this.sandbox.adopt(folder);
    const { exitCode, output } = await this.sandbox.run({
      command: ownTests?.command ?? `accept ${name} ${RESULTS}`,
      folder,
      cacheFolder: join(this.scratch, `cache-${name}`),
      timeoutMs: TIMEOUT_MS,
      signal: new AbortController().signal,
    });
    const ending = oneLine(output.slice(-300).replace(/\s+/g, ' '), 300);
    if (ownTests) return [{ name: "the commit's tests", failure: exitCode === 0 ? null : ending }];
    if (exitCode !== 0) throw new Error(`The hidden tests gave no result: ${ending}`);
    return z
      .array(testResultSchema)
      .nonempty()
      .parse(JSON.parse(await readFile(join(folder, RESULTS), 'utf8')));
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.sandbox.close();
    await rm(this.scratch, { recursive: true, force: true });
  }
}
