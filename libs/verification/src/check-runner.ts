import type { Check, CheckResult } from '@crewline/contracts';
import { readTestResults, withReporting, type TestResult } from '@crewline/ecosystems';
import { commandsOf, type Environment, type Installer, type InstallFailure } from '@crewline/environment';
import type { CommandResult } from '@crewline/sandbox';
import type { Checkout } from '@crewline/workspace';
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
}

/** Why installing or building did not work. */
export interface Problems {
  install: CheckResult | null;
  build: CheckResult | null;
}

const BUILD_OUTPUT = /(^|\/)(dist|build|lib|out|esm|cjs)(\/|$)/;

/** A clean checkout, installed and built. Its files are restored before every check. */
export class CheckRunner implements AsyncDisposable {
  readonly #checkout: Checkout;
  readonly #verdicts = new Map<string, Verdict & { tests: Tests }>();
  /** The key of the install that the checkout holds, and why it failed. */
  #installed: { key: string; problem: CheckResult | null } | null = null;
  #problems: Problems | null = null;
  /** What the install and the build made. */
  #made: string[] = [];
  #isOriginal = true;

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
    this.treeish = treeish;
    this.environment = await this.installer.describe(treeish);
    this.#verdicts.clear();
    this.#problems = null;
    this.#isOriginal = false;
  }

  async run(check: Check): Promise<CheckResult> {
    const { tests: _, ...result } = await this.runSuite(check);
    return result;
  }

  /** With single results, if the command is one of the project's own checks. */
  async runSuite({ source, task, command }: Check): Promise<SuiteRun> {
    const verdict =
      this.#verdicts.get(command) ??
      (await this.#prepareAndRun(command, source === 'user' ? 'user' : 'check'));
    this.#verdicts.set(command, verdict);
    return { source, task, command, ...verdict };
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

  async #prepareAndRun(command: string, kind: Kind): Promise<Verdict & { tests: Tests }> {
    if (this.refusal) return { status: 'not_checked', note: this.refusal, output: '', tests: new Map() };
    const { install, build } = await this.prepare();
    const { installs, builds, checks } = this.environment;
    const isFresh = this.#verdicts.size === 0 && installs.length + builds.length === 0;
    if (!isFresh) await this.#restore(this.#made);

    const isSuite = checks.includes(command);
    const { folder, hide } = this.installer.site;
    const result = await this.installer.run(
      this.#checkout,
      this.environment,
      isSuite ? withReporting(command) : command,
      {
        isRecorded: isSuite,
        screenshotFolder: this.#isOriginal ? folder.screenshots : undefined,
      },
    );
    const found = result.record ? [...readTestResults(result.record)] : [];
    const verdict = {
      ...(await verdictIn(this.installer, this.environment, result, kind)),
      tests: new Map(found.map(([name, status]) => [hide(name), status])),
    };
    const problem = install ?? build;
    if (!problem || verdict.status !== 'failed') return verdict;
    if (problem.status === 'not_checked')
      return {
        ...verdict,
        status: 'not_checked',
        note: `dependencies could not be installed: ${problem.note}`,
      };
    return { ...verdict, output: `$ ${problem.command}\n${problem.output}\n$ ${command}\n${verdict.output}` };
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
