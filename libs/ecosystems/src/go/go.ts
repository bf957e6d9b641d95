import { shellQuote } from '@crewline/contracts';
import { posix } from 'node:path';
import type { Commands, Ecosystem, Part } from '../ecosystem.ts';
import { goLanguage } from './language.ts';
import { goReporting } from './reporting.ts';

export const go: Ecosystem = {
  manifest: /^go\.(mod|work)$/,
  commands,
  languages: [goLanguage],
  // go.mod also lists the indirect dependencies.
  lockFiles: ['go.mod', 'go.sum', 'go.work.sum'],
  reporting: goReporting,
  supportFiles: ['go.mod', 'go.sum', 'go.work', 'go.work.sum'],
  noTests: [/\[no test files\]|\[no tests to run\]|^no packages to test$/m],
  someTests: [/^ok\s+\S+\s+(\(cached\)|[\d.]+s)(?!.*no tests to run)/m, /^(--- )?FAIL\b/m],
  missingSetup: [
    /missing go\.sum entry|updates to go\.mod needed|inconsistent vendoring|requires go >= /,
    /exec: "[\w+-]+": executable file not found|was not found in the pkg-config search path/,
    /dial tcp \S+:(5432|3306|6379|27017|5672|9200|11211): connect: connection refused/,
  ],
};

async function commands({ paths, allPaths, has, read }: Part): Promise<Commands> {
  const work = await read('go.work');
  const modules = work ? usedFolders(work) : has('go.mod') ? ['.'] : [];
  const inModules = (name: string) =>
    modules.map((folder) => posix.join(folder, name)).filter((path) => allPaths.includes(path));
  const manifests = await Promise.all(inModules('go.mod').map(read));
  if (manifests.length === 0) return {};

  const packages = inModules('go.mod')
    .map((path) => shellQuote(`./${posix.join(posix.dirname(path), '...')}`))
    .join(' ');
  const downloads = !has('vendor/modules.txt') && manifests.some((text) => /^require\b/m.test(text));
  const programs = paths.flatMap((path) => /^(cmd(?:\/[^/]+)?)\/main\.go$/.exec(path)?.[1] ?? []);
  const name = posix.basename(/^module\s+(\S+)/m.exec(manifests[0] ?? '')?.[1] ?? '');
  const sources = paths.filter((path) => /^[^/]+(?<!_test)\.go$/.test(path));
  const texts = await Promise.all((has('main.go') ? ['main.go'] : sources.slice(0, 10)).map(read));
  const isProgram = texts.some(
    (text) => /^package main\b/m.test(text) && !/^\/\/go:build ignore/m.test(text),
  );
  const inner = programs.length === 1 ? programs[0] : programs.find((folder) => folder === `cmd/${name}`);
  const program = isProgram ? '.' : inner && `./${inner}`;
  return {
    coversParts: Boolean(work),
    provision: checkVersion([work, ...manifests]),
    install: downloads && 'go mod download',
    // Unlike `go mod tidy`, this only adds what is missing.
    relock: downloads && `go list ${work ? '' : '-mod=mod '}-e -deps -test ${packages} >/dev/null`,
    check: allPaths.some((path) => path.endsWith('.go')) && `go test ${packages}`,
    start: program && `go run ${shellQuote(program)}`,
    aliases: program ? [`go run ${posix.join(program, 'main.go')}`, name, posix.basename(program)] : [],
    inputs: ['go.work', 'go.work.sum', 'vendor/modules.txt', ...inModules('go.mod'), ...inModules('go.sum')],
  };
}

function usedFolders(work: string): string[] {
  return [...work.replace(/\/\/.*/g, '').matchAll(/^\s*use\s*(?:\(([^)]*)\)|(.+))/gm)]
    .flatMap(([, block, line]) => (block ?? line ?? '').split('\n'))
    .flatMap((folder) => folder.trim().replace(/^"(.*)"$/, '$1') || []);
}

/** From 1.21 on, Go fetches a newer version of itself where its settings allow that, and otherwise refuses. */
function checkVersion(manifests: string[]): string | undefined {
  const version = manifests
    .flatMap((text) => /^go (1\.\d+(\.\d+|rc\d+)?)\s*(\/\/.*)?$/m.exec(text)?.[1] ?? [])
    .toSorted((a, b) => a.localeCompare(b, 'en', { numeric: true }))
    .at(-1);
  if (!version || Number.parseInt(version.slice(2)) < 21) return undefined;
  return `printf 'module probe\\ngo ${version}\\n' >go.mod
go list -m >/dev/null || echo "warning: The project asks for Go ${version}, but commands have $(cd / && go env GOVERSION 2>/dev/null || echo none)."
rm go.mod`;
}
