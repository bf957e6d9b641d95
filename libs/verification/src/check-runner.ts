import type { Check, CheckResult, Findings } from '@crewline/contracts';
import { readTestResults, withReporting, type TestResult } from '@crewline/ecosystems';
import { commandsOf, type Environment, type Installer, type InstallFailure } from '@crewline/environment';
import { provesNothing } from '@crewline/page-check/verdict';
import type { CommandResult } from '@crewline/sandbox';
import type { Checkout } from '@crewline/workspace';
import { keepBuiltSite } from './built-site.ts';
import { keptOutput } from './kept-output.ts';
import { missingToolchain, verdictOf, type Kind, type Verdict } from './verdict.ts';

/** Where checks run, and how. */
export interface CheckSite {
  installer: Installer;
  /** Is shown all the commands that will run. It gives the reason why they must not, or null, or throws to wait. */
  refusalFor: (commands: string[]) => Promise<string | null>;
}

export type Tests = Map<string, TestResult['status']>;

export interface SuiteRun extends CheckResult {
  /** Empty where the runner gives no single results. */
  tests: Tests;
  seconds: number;
  /** It checks a page, but in a way that would pass whatever the page did. */
  isIdle: boolean;
}

type Outcome = Verdict & Pick<SuiteRun, 'tests' | 'seconds' | 'isIdle'>;

export function resultOf({ source, task, command, status, note, output }: CheckResult): CheckResult {
  return { source, task, command, status, note, output };
}

/** Why installing or building did not work. */
export interface Problems {
  install: CheckResult | null;
  build: CheckResult | null;
}

const PIPEFAIL = '(set -o pipefail) 2>/dev/null && set -o pipefail\n';
/** The status of a writer whose reader, such as `grep -q`, had seen enough. */
const BROKEN_PIPE = 141;

/** A page that does nothing need not be waited for, and Python would take two quick edits of one size for the same. */
const ON_BROKEN_CODE = { CREWLINE_PAGE_WAIT_SECONDS: '1', PYTHONDONTWRITEBYTECODE: '1' };

const MOST_REREAD_CHARACTERS = 1_000_000;

const BUILD_OUTPUT = /(^|\/)(dist|build|lib|out|esm|cjs)(\/|$)/;

/** A clean checkout, installed and built. Its files are restored before every check. */
export class CheckRunner implements AsyncDisposable {
  readonly #checkout: Checkout;
  readonly #verdicts = new Map<string, Outcome>();
  /** The key of the install that the checkout holds, and why it failed. */
  #installed: { key: string; problem: CheckResult | null } | null = null;
  #problems: Problems | null = null;
  /** What the install and the build made. */
  #made: string[] = [];
  #isOriginal = true;
  /** Whether a command may have changed the checkout's files. */
  #isUsed = false;
  #keepsGit = false;
  /** What the first build made for a browser, if that was asked for. */
  site: Findings['site'];
  keepsSite = false;

  private constructor(
    private readonly installer: Installer,
    private treeish: string,
    private environment: Environment,
    readonly refusal: string | null,
  ) {
    const { folder, lane } = installer.site;
    this.#checkout = folder.checkout(`${lane}.checks`);
  }

  static async open(
    { installer, refusalFor }: CheckSite,
    treeish: string,
    commands: string[],
  ): Promise<CheckRunner> {
    const environment = await installer.describe(treeish);
    const all = [...new Set([...commandsOf(environment), ...commands])];
    return new CheckRunner(installer, treeish, environment, all.length > 0 ? await refusalFor(all) : null);
  }

  /** Checks out other files, to compare with. */
  async switchTo(treeish: string): Promise<void> {
    this.#keepsGit = false;
    if (treeish === this.treeish) return;
    this.treeish = treeish;
    this.environment = await this.installer.describe(treeish);
    this.#verdicts.clear();
    this.#problems = null;
    this.#isOriginal = false;
  }

  /** As `switchTo`, but quicker, for a tree that differs only inside source files. Its `.git` may stay as it was. */
  async switchCodeTo(treeish: string): Promise<void> {
    const { builds, installUsesCode } = this.environment;
    if (builds.length > 0 || installUsesCode || !this.#problems) return this.switchTo(treeish);
    this.treeish = treeish;
    this.#verdicts.clear();
    this.#isOriginal = false;
    this.#keepsGit = true;
  }

  /** A command runs once for each checkout. */
  async run(check: Check): Promise<SuiteRun> {
    const { source, task, command } = check;
    const outcome = this.#verdicts.get(command) ?? (await this.#prepareAndRun(check));
    this.#verdicts.set(command, outcome);
    return { source, task, command, ...outcome };
  }

  /** Runs a check once more. On code that was broken on purpose it may hang, so there it gets a limit. */
  async rerun(run: SuiteRun, limitSeconds?: number): Promise<SuiteRun> {
    return { ...run, ...(await this.#prepareAndRun(run, limitSeconds)) };
  }

  async prepare(): Promise<Problems> {
    if (this.refusal) return { install: null, build: null };
    if (this.#problems) return this.#problems;
    const install = await this.#install();
    const { builds, isInstallGiven } = this.environment;
    // An install may have built other code, and a build does not remove what it no longer makes.
    const provided = this.#checkout.provided.read();
    const dependencies = provided.filter((path) => !BUILD_OUTPUT.test(path));
    if (builds.length > 0 && !isInstallGiven && dependencies.length < provided.length)
      await this.#restore(dependencies);
    const build = await problemOf(
      this.installer,
      this.environment,
      await this.installer.runAll(this.#checkout, this.environment, builds),
    );
    this.#made = builds.length > 0 ? await this.#checkout.untracked() : this.#checkout.provided.read();
    if (builds.length > 0 && !build && this.#isOriginal && this.keepsSite)
      this.site = await keepBuiltSite(this.#checkout, this.#made);
    this.#isUsed = builds.length + this.environment.installs.length > 0;
    return (this.#problems = { install, build });
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#checkout.remove();
  }

  async #restore(kept: string[]): Promise<void> {
    await this.#checkout.restore(this.treeish, kept);
    await this.#checkout.addGit();
  }

  async #install(): Promise<CheckResult | null> {
    const key = await this.installer.keyOf(this.treeish);
    if (this.#installed?.key === key) {
      await this.#restore(this.#checkout.provided.read());
    } else {
      const { failure } = await this.installer.prepare(this.#checkout, this.treeish);
      this.#installed = { key, problem: await problemOf(this.installer, this.environment, failure) };
    }
    return this.#installed.problem;
  }

  async #prepareAndRun({ source, command }: Check, limitSeconds?: number): Promise<Outcome> {
    if (this.refusal)
      return {
        status: 'not_checked',
        note: this.refusal,
        output: '',
        tests: new Map(),
        seconds: 0,
        isIdle: false,
      };
    const { install, build } = await this.prepare();
    const timeoutSeconds = Math.min(Math.ceil(limitSeconds ?? Infinity), this.environment.timeoutSeconds);
    const environment = { ...this.environment, timeoutSeconds };
    const isModels = source !== 'user' && !environment.checks.includes(command);
    const startedAt = performance.now();
    const isBroken = limitSeconds !== undefined;
    let result = await this.#execute(environment, isModels ? PIPEFAIL + command : command, isBroken);
    if (isModels && result.exitCode === BROKEN_PIPE)
      result = await this.#execute(environment, command, isBroken);

    const found = result.record ? [...readTestResults(result.record)] : [];
    const outcome = {
      ...(await verdictIn(this.installer, environment, result, source === 'user' ? 'user' : 'check')),
      tests: new Map(found.map(([name, status]) => [this.installer.site.hide(name), status])),
      seconds: (performance.now() - startedAt) / 1000,
      isIdle: provesNothing(result.output),
    };
    // The sandbox's summary has less room, and spends it on tests that passed. Nobody reads a failure of broken code.
    const isShown = outcome.status === 'failed' && !isBroken;
    if (isShown && result.record && result.record.output.length <= MOST_REREAD_CHARACTERS)
      outcome.output = keptOutput(this.installer.withoutSecrets(result.record.output), 'failed');
    const problem = install ?? build;
    if (!problem || outcome.status !== 'failed') return outcome;
    if (problem.status === 'not_checked')
      return {
        ...outcome,
        status: 'not_checked',
        note: `dependencies could not be installed: ${problem.note}`,
      };
    return { ...outcome, output: `$ ${problem.command}\n${problem.output}\n$ ${command}\n${outcome.output}` };
  }

  async #execute(environment: Environment, command: string, isBroken: boolean): Promise<CommandResult> {
    if (this.#keepsGit) await this.#checkout.restore(this.treeish, this.#made);
    else if (this.#isUsed) await this.#restore(this.#made);
    this.#isUsed = true;
    return this.installer.run(this.#checkout, environment, withReporting(command), {
      isRecorded: true,
      env: isBroken ? ON_BROKEN_CODE : undefined,
      screenshotFolder: this.#isOriginal ? this.installer.site.folder.screenshots : undefined,
    });
  }
}

export async function problemOf(
  installer: Installer,
  environment: Environment,
  failure: InstallFailure | null,
): Promise<CheckResult | null> {
  if (!failure) return null;
  const verdict = await verdictIn(installer, environment, failure.result, 'install');
  return { source: 'install', task: null, command: failure.command, ...verdict };
}

async function verdictIn(
  installer: Installer,
  environment: Environment,
  result: CommandResult,
  kind: Kind,
): Promise<Verdict> {
  // Output can claim anything, so a missing toolchain is looked for.
  const toolchain = missingToolchain(result);
  if (toolchain && (await installer.lacks(toolchain, environment)))
    return { status: 'not_checked', note: `${toolchain} is not installed here`, output: result.output };
  const { reachesRegistries } = installer.site.sandbox;
  return verdictOf(result, kind, { timeoutSeconds: environment.timeoutSeconds, reachesRegistries });
}
