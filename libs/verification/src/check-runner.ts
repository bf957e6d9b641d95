import type { Check, CheckResult } from '@crewline/contracts';
import { ecosystems, readProject, type ProjectShape } from '@crewline/ecosystems';
import type { CommandResult } from '@crewline/sandbox';
import type { Checkout } from '@crewline/workspace';
import { missingToolchain, verdictOf, type Verdict } from './verdict.ts';

/** Where checks run, and how. */
export interface CheckSite {
  checkout: Checkout;
  run: (command: string, options?: { screenshots: boolean }) => Promise<CommandResult>;
  /** Is shown all the commands that will run. It gives the reason why they must not, or null, or throws to wait. */
  refusalFor: (commands: string[]) => Promise<string | null>;
}

/** A check finds what was installed as it would after `npm run`, or in an activated environment. */
const BIN_FOLDERS = ecosystems
  .toReversed()
  .flatMap(({ binFolder }) => (binFolder ? `$PWD/${binFolder}:` : []))
  .join('');

/** A clean checkout with dependencies installed. Its files are restored before every check. */
export class CheckRunner implements AsyncDisposable {
  /** Why installing did not work, for the files that are checked out. */
  installProblem: CheckResult | null = null;
  readonly #verdicts = new Map<string, Verdict>();
  #exists = false;
  /** The manifests that the dependencies were installed for. */
  #installedFor: string | null = null;
  #isOriginal = true;

  private constructor(
    private readonly site: CheckSite,
    private treeish: string,
    private project: ProjectShape,
    private readonly refusal: string | null,
  ) {}

  static async open(
    site: CheckSite,
    treeish: string,
    commands: string[],
    known?: ProjectShape,
  ): Promise<CheckRunner> {
    const project = known ?? (await readProject(site.checkout.repository, treeish));
    const all = [...new Set([...project.installs, ...commands])];
    return new CheckRunner(site, treeish, project, commands.length > 0 ? await site.refusalFor(all) : null);
  }

  /** Checks out other files, to compare with. */
  async switchTo(treeish: string): Promise<void> {
    this.treeish = treeish;
    this.project = await readProject(this.site.checkout.repository, treeish);
    this.#verdicts.clear();
    this.#isOriginal = false;
  }

  async run({ source, task, command }: Check): Promise<CheckResult> {
    const verdict = this.#verdicts.get(command) ?? (await this.#installAndRun(command, source === 'user'));
    this.#verdicts.set(command, verdict);
    return { source, task, command, ...verdict };
  }

  async install(): Promise<CheckResult | null> {
    if (this.#installedFor === this.project.manifests) return this.installProblem;
    this.#installedFor = this.project.manifests;
    this.installProblem = null;
    for (const command of this.project.installs) {
      const verdict = await this.#execute(command, 'install');
      if (verdict.status === 'passed' || this.installProblem?.status === 'failed') continue;
      this.installProblem = { source: 'install', task: null, command, ...verdict };
    }
    return this.installProblem;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    if (this.#exists) await this.site.checkout.remove();
  }

  async #installAndRun(command: string, isUsers: boolean): Promise<Verdict> {
    if (this.refusal) return { status: 'not_checked', note: this.refusal, output: '' };
    const problem = await this.install();
    const verdict = await this.#execute(command, isUsers ? 'user' : 'check');
    if (!problem || verdict.status !== 'failed') return verdict;
    if (problem.status === 'not_checked') {
      return {
        ...verdict,
        status: 'not_checked',
        note: `dependencies could not be installed: ${problem.note}`,
      };
    }
    return { ...verdict, output: `$ ${problem.command}\n${problem.output}\n$ ${command}\n${verdict.output}` };
  }

  async #execute(command: string, kind: 'user' | 'check' | 'install'): Promise<Verdict> {
    await (this.#exists ? this.site.checkout.restore(this.treeish) : this.site.checkout.create(this.treeish));
    this.#exists = true;
    await this.site.checkout.addGit();
    const result = await this.site.run(`PATH="${BIN_FOLDERS}$PATH"; ${command}`, {
      screenshots: this.#isOriginal,
    });
    // Output can claim anything, so a missing toolchain is looked for.
    const toolchain = missingToolchain(result);
    if (toolchain && (await this.site.run(`command -v ${toolchain}`)).exitCode !== 0) {
      return { status: 'not_checked', note: `${toolchain} is not installed here`, output: result.output };
    }
    return verdictOf(result, kind);
  }
}
