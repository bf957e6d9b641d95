// Gives a folder its dependencies, installing them only once for each set of lock files.
import type { ProjectSetup } from '@crewline/contracts';
import { ecosystems } from '@crewline/ecosystems';
import type { Command, CommandResult } from '@crewline/sandbox';
import { writeAtomically, type Checkout, type FileChange, type JobFolder } from '@crewline/workspace';
import { existsSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { standIns, withoutCredentials, type Credentials } from './credentials.ts';
import { describeEnvironment, type Environment } from './description.ts';
import { KeptInstall } from './kept-install.ts';
import { SERVICE_DATA } from './services.ts';
import { fetchTools, hashOf, runInShell, type ShellSite } from './shell.ts';

export interface InstallSite extends ShellSite {
  folder: JobFolder;
  /** Names the working folders that it makes. */
  lane: string;
  /** The commit that the job began from. Only its install gets the credentials, and is shared with other jobs. */
  base: string | null;
  given: ProjectSetup;
  credentials: Credentials;
  /** Takes the project's secrets out of a command's output. */
  hide: (text: string) => string;
}

export interface InstallFailure {
  command: string;
  result: CommandResult;
}

interface Installed {
  failure: InstallFailure | null;
  warnings: string[];
}

type RunOptions = Pick<Command, 'env' | 'isRecorded' | 'screenshotFolder'>;

const LOCK_FILES = ecosystems.flatMap(({ lockFiles = [] }) => lockFiles);

export class Installer {
  readonly #described = new Map<string | null, Promise<Environment>>();

  constructor(readonly site: InstallSite) {}

  describe(treeish: string | null): Promise<Environment> {
    const { folder, given, credentials } = this.site;
    const setup = { ...given, env: { ...standIns(credentials), ...given.env } };
    const described = this.#described.get(treeish) ?? describeEnvironment(folder.repository, treeish, setup);
    this.#described.set(treeish, described);
    return described;
  }

  async run(checkout: Checkout, environment: Environment, command: string, options: RunOptions = {}) {
    const { sandbox, signal } = this.site;
    await sandbox.adopt(checkout.folder);
    const result = await runInShell(this.site, environment.shell, {
      ...options,
      command,
      folder: checkout.folder,
      timeoutMs: environment.timeoutSeconds * 1000,
    });
    signal.throwIfAborted();
    return { ...result, output: this.withoutSecrets(result.output) };
  }

  withoutSecrets(text: string): string {
    return this.site.hide(withoutCredentials(text, this.site.credentials));
  }

  /** Whether a program is missing from the machine and from the fetched tools. */
  async lacks(program: string, environment: Environment): Promise<boolean> {
    const { folder, lane } = this.site;
    const empty = folder.checkout(`${lane}.install`);
    await empty.create(null);
    const shell = { ...environment.shell, services: '' };
    const { exitCode } = await this.run(empty, { ...environment, shell }, `command -v ${program}`);
    await empty.remove();
    return exitCode !== 0;
  }

  /** Returns the first failure. The others still run, since one broken part of a project need not stop the rest. */
  async runAll(
    checkout: Checkout,
    environment: Environment,
    commands: string[],
  ): Promise<InstallFailure | null> {
    let failure = null;
    for (const command of commands) {
      const result = await this.run(checkout, environment, command);
      if (result.exitCode !== 0) failure ??= { command, result };
    }
    return failure;
  }

  /** Two trees with the same key can use the same install. */
  async keyOf(treeish: string | null): Promise<string> {
    const { folder, base } = this.site;
    const { shell, installs, manifests, isInstallGiven, installUsesCode } = await this.describe(treeish);
    // Nothing says which files a given command reads, so its result serves only this starting commit.
    const code = isInstallGiven && (await folder.repository.treeOf(installUsesCode ? treeish : base));
    return `install-${hashOf([shell, installs, manifests, code, process.version, process.env.PATH])}`;
  }

  /** The tracked lock files that the job has made stale, brought in line with the manifests. */
  async freshLocks(treeish: string | null): Promise<{ files: FileChange[]; failure: InstallFailure | null }> {
    const { folder, base, lane, signal } = this.site;
    const environment = await this.describe(treeish);
    const { relocks, manifests } = environment;
    if (relocks.length === 0 || manifests === (await this.describe(base)).manifests)
      return { files: [], failure: null };

    const name = `locks-${hashOf([relocks, manifests])}`;
    using entry = await folder.cache.use(name, signal);
    using _ = await folder.cache.lockToMake(name, signal);
    const record = join(entry.folder, 'files.json');
    if (existsSync(record))
      return { files: JSON.parse(readFileSync(record, 'utf8')) as FileChange[], failure: null };
    const checkout = folder.checkout(`${lane}.install`);
    await checkout.create(treeish);
    await checkout.addGit();
    const failure = await this.runAll(checkout, environment, relocks);
    const changes = failure ? [] : await folder.repository.changes(treeish, await checkout.capture());
    const files = changes.filter(
      ({ kind, path }) => kind !== 'deleted' && LOCK_FILES.includes(posix.basename(path)),
    );
    if (!failure) await writeAtomically(record, JSON.stringify(files));
    await checkout.remove();
    return { files, failure };
  }

  /** Makes the checkout anew, with its dependencies. After a failure it has its files, and whatever got installed. */
  async prepare(checkout: Checkout, treeish: string | null): Promise<Installed> {
    const { folder, given } = this.site;
    const locks = await this.freshLocks(treeish);
    const locked = locks.files.length > 0 ? await folder.repository.overlay(treeish, locks.files) : treeish;
    const { installs, shell } = await this.describe(locked);
    using tools = await fetchTools(this.site, shell);
    const needsInstall = installs.length > 0 && treeish !== null && !locks.failure;
    if (!needsInstall) await checkout.create(treeish);
    const { failure, warnings } = needsInstall
      ? await this.#copyOrInstall(checkout, treeish, locked)
      : { failure: locks.failure, warnings: [] };
    if (given.services?.length) checkout.provided.add([SERVICE_DATA]);
    await checkout.addGit();
    return { failure, warnings: [...(tools?.warnings ?? []), ...warnings] };
  }

  /** Installs for the starting commit. `isProven` says that a suite has started with this very install before. */
  async installBase(): Promise<Installed & { isProven: boolean }> {
    const { folder, lane, base } = this.site;
    using kept = await this.#keptFor(base);
    const earlier = kept?.install.read();
    if (earlier) {
      using tools = await fetchTools(this.site, (await this.describe(base)).shell);
      return {
        failure: null,
        warnings: [...(tools?.warnings ?? []), ...earlier.warnings],
        isProven: earlier.isProven,
      };
    }
    const checkout = folder.checkout(`${lane}.install`);
    const installed = await this.prepare(checkout, base);
    await checkout.remove();
    return { ...installed, isProven: false };
  }

  /** An install with which no suite starts is not kept, so that the next job tries again. */
  async recordProof(hasStarted: boolean): Promise<void> {
    const { cache, base } = this.site;
    if (!hasStarted) {
      await cache.remove(await this.keyOf(base));
      return;
    }
    using kept = await this.#keptFor(base);
    const contents = kept?.install.read();
    if (contents && !contents.isProven) await kept?.install.write({ ...contents, isProven: true });
  }

  /** Where this tree's install is kept. Null if it cannot be copied, or would serve no other folder. */
  async #keptFor(treeish: string | null) {
    const { folder, base, sandbox, signal } = this.site;
    const { installs, installUsesCode } = await this.describe(treeish);
    if (!sandbox.hasFixedPaths || installs.length === 0) return null;
    const key = await this.keyOf(treeish);
    const isBase = base !== null && key === (await this.keyOf(base));
    if (installUsesCode && !isBase) return null;
    const cache = isBase ? this.site.cache : folder.cache;
    const entry = await cache.use(key, signal);
    return {
      ...entry,
      isBase,
      install: new KeptInstall(entry.folder),
      lockToMake: () => cache.lockToMake(key, signal),
    };
  }

  async #copyOrInstall(
    checkout: Checkout,
    treeish: string | null,
    locked: string | null,
  ): Promise<Installed> {
    using kept = await this.#keptFor(locked);
    if (!kept) return await this.#installHere(checkout, treeish, locked);
    if (!kept.install.read()) {
      using _ = await kept.lockToMake();
      if (!kept.install.read())
        return await this.#installHere(
          checkout,
          treeish,
          kept.isBase ? this.site.base : locked,
          kept.install,
        );
    }
    // Build tools compare times, so the code must be newer than what was made from other code.
    await checkout.create(treeish);
    checkout.provided.add(await kept.install.copyTo(checkout));
    return { failure: null, warnings: kept.install.read()?.warnings ?? [] };
  }

  /** Installs on the files of `source`, and then puts those of `treeish` in their place. */
  async #installHere(
    checkout: Checkout,
    treeish: string | null,
    source: string | null,
    keepIn?: KeptInstall,
  ) {
    const { base, credentials } = this.site;
    const environment = await this.describe(source);
    await checkout.create(source);
    await checkout.addGit();
    // Private packages can come only from the starting commit's install, and a given command is often quick on top of it.
    if (source !== base && (environment.isInstallGiven || Object.keys(credentials).length > 0)) {
      using ofBase = await this.#keptFor(base);
      // It may have been made on another machine.
      if (ofBase && !ofBase.install.read() && Object.keys(credentials).length > 0) await this.installBase();
      await ofBase?.install.copyTo(checkout);
    }
    const installed = await this.#install(checkout, environment, source === base);
    if (!installed.failure) await keepIn?.copyFrom(checkout, installed.warnings);
    await checkout.update(treeish);
    checkout.provided.add(await checkout.untracked());
    return installed;
  }

  async #install(checkout: Checkout, environment: Environment, isBase: boolean): Promise<Installed> {
    const { installs, relocks, isInstallGiven, shell } = environment;
    const env = { ...shell.env, ...(isBase && this.site.credentials) };
    const attempt = (commands: string[]) =>
      this.runAll(checkout, { ...environment, shell: { ...shell, env } }, commands);
    const failure = await attempt(installs);
    const mayBeStale = isBase && relocks.length > 0 && !isInstallGiven && failure?.result.ending === 'exited';
    if (!mayBeStale || (await attempt([...relocks, ...installs]))) return { failure, warnings: [] };
    const warning =
      'The project did not install from its lock files as they are, so they were refreshed for the install alone.';
    return { failure: null, warnings: [warning] };
  }
}
