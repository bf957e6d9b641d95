import { shellQuote } from '@crewline/contracts';
import { inFolder, type Start } from '@crewline/ecosystems';
import {
  asPasted,
  SERVICE_DATA,
  SERVICE_FAILED,
  type Environment,
  type Installer,
} from '@crewline/environment';
import type { CommandResult } from '@crewline/sandbox';
import type { Checkout } from '@crewline/workspace';
import { blockedHostsNote, missingToolchain, verdictOf } from '../verdict.ts';
import { judge, judgePage, type Finding } from './judge.ts';
import { observationsSchema, REPORT_MARK, type Observation, type WatchRequest } from './observation.ts';
import { isPortTaken, missingResourceNote } from './signs.ts';
import { addressesFor, type SourceHints } from './source-hints.ts';

/** Beyond the time for starting: for the requests and the browser. */
const PROBE_SECONDS = 180;

export interface StartResult extends Finding {
  /** Null unless the program ended by itself. */
  exitCode: number | null;
  isServer: boolean;
}

/** A clean checkout that holds only what the printed commands make. */
export class RunFolder implements AsyncDisposable {
  readonly #checkout: Checkout;
  readonly #environment: Environment;

  constructor(
    private readonly installer: Installer,
    private readonly commit: string,
    environment: Environment,
    private readonly hints: SourceHints,
  ) {
    this.#checkout = installer.site.folder.checkout(`${installer.site.lane}.run`);
    this.#environment = { ...environment, shell: asPasted(environment.shell) };
  }

  /** Null if all that comes before the start worked. */
  async setUp(): Promise<Finding | null> {
    const { setUps, reused } = this.#environment.run;
    // Only Crewline's own install can reach private packages.
    const isPrivate = Object.keys(this.installer.site.credentials).length > 0;
    const hasInstall = await this.#create(isPrivate ? 'all' : reused);
    for (const { command, kind, afterCached } of setUps) {
      const isDone = hasInstall && (kind === 'cached' || (kind === 'install' && isPrivate));
      const toRun = isDone ? afterCached : command;
      const result = toRun ? await this.#run(toRun) : null;
      if (!result || result.exitCode === 0) continue;
      const { timeoutSeconds } = this.#environment;
      const { reachesRegistries } = this.installer.site.sandbox;
      const verdict = verdictOf(result, kind === 'build' ? 'check' : 'install', {
        timeoutSeconds,
        reachesRegistries,
      });
      const output = `$ ${command}\n${verdict.output}`;
      if (verdict.status === 'not_checked') return { status: 'not_checked', note: verdict.note, output };
      return this.#excused({ status: 'failed', note: `${command} fails: ${verdict.note}`, output }, result);
    }
    return null;
  }

  /** One result for each start, in their order. */
  async start(starts: Start[]): Promise<StartResult[]> {
    const programs = starts.filter(({ pageCheck }) => !pageCheck);
    const results = programs.length > 0 ? await this.#watch(programs) : [];
    for (const [index, { folder, pageCheck }] of starts.entries()) {
      if (!pageCheck) continue;
      const { exitCode, output } = await this.#run(inFolder(folder, pageCheck));
      results.splice(index, 0, { ...judgePage(exitCode, output), exitCode: null, isServer: true });
    }
    return results;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#checkout.remove();
  }

  /** False if the folder has no install of Crewline's. The printed one then shows what is wrong, if anything is. */
  async #create(reused: string[] | 'all'): Promise<boolean> {
    const checkout = this.#checkout;
    const isWanted = reused === 'all' || reused.length > 0;
    const hasInstall = isWanted && !(await this.installer.prepare(checkout, this.commit)).failure;
    if (!hasInstall) await checkout.create(this.commit);
    else if (reused !== 'all') await checkout.restore(this.commit, [...reused, SERVICE_DATA]);
    await checkout.addGit();
    return hasInstall;
  }

  #run(command: string): Promise<CommandResult> {
    return this.installer.run(this.#checkout, this.#environment, command);
  }

  async #watch(starts: Start[]): Promise<StartResult[]> {
    const { sandbox, hide, folder } = this.installer.site;
    const { timeoutSeconds } = this.#environment;
    const request: WatchRequest = {
      commands: starts.map((start) => inFolder(start.folder, start.command)),
      mayServe: this.hints.mayServe,
      pagePaths: [...new Set(this.hints.pages.flatMap(addressesFor))],
      sharesPorts: !sandbox.hasFixedPaths,
      limitMs: timeoutSeconds * 1000,
    };
    const result = await this.installer.run(
      this.#checkout,
      { ...this.#environment, timeoutSeconds: (timeoutSeconds + PROBE_SECONDS) * starts.length },
      `watch-run ${shellQuote(JSON.stringify(request))}`,
      { isRecorded: true, screenshotFolder: folder.screenshots },
    );
    const observations = readObservations(result);
    if (observations?.length !== starts.length) {
      const note =
        result.exitCode === SERVICE_FAILED ? 'a service did not start' : 'it could not be watched to the end';
      return starts.map(() => ({
        status: 'not_checked',
        note,
        output: result.output,
        exitCode: null,
        isServer: false,
      }));
    }

    const hasPage =
      this.#environment.run.starts.some(({ pageCheck }) => pageCheck) ||
      observations.some(({ behaviour }) => behaviour.kind === 'answered' && behaviour.page);
    const results = [];
    for (const observation of observations) {
      const { behaviour } = observation;
      const { status, note, output } = judge(observation, hasPage ? undefined : this.hints.pages[0]);
      const exitCode = behaviour.kind === 'exited' ? behaviour.exitCode : null;
      const finding = { status, note: hide(note), output: hide(output) };
      results.push({
        ...(await this.#excused(finding, { ...result, exitCode })),
        exitCode,
        isServer: ['accepts', 'unanswered', 'answered'].includes(behaviour.kind),
      });
    }
    return results;
  }

  /** A failure for want of something that this machine lacks says nothing about the project. */
  async #excused(finding: Finding, result: CommandResult): Promise<Finding> {
    if (finding.status !== 'failed') return finding;
    const { output } = finding;
    const toolchain = missingToolchain({ ...result, output });
    const isPortShared = !this.installer.site.sandbox.hasFixedPaths && isPortTaken(output);
    const note =
      (toolchain &&
        (await this.installer.lacks(toolchain, this.#environment)) &&
        `${toolchain} is not installed here`) ||
      (result.exitCode !== null && blockedHostsNote(result.blockedHosts, output)) ||
      (isPortShared && 'another program on this machine is using its port') ||
      missingResourceNote(output);
    return note ? { status: 'not_checked', note, output } : finding;
  }
}

function readObservations({ exitCode, record }: CommandResult): Observation[] | undefined {
  const line = record?.output.split('\n').findLast((text) => text.startsWith(REPORT_MARK));
  if (exitCode !== 0 || !line) return undefined;
  return observationsSchema.safeParse(JSON.parse(line.slice(REPORT_MARK.length))).data;
}
