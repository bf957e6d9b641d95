// uv writes its index's address all over a lock, and downloads from the addresses that it finds there. On a
// machine with another index, a program in front of uv lets it use that one, and then puts the lock's own back.
import { shellQuote } from '@crewline/contracts';
import { writeFileLines } from '../shell.ts';

const PROGRAM = String.raw`const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const [program, registry, ...args] = process.argv.slice(2);
const uv = (...line) => spawnSync(program, line, { stdio: 'inherit' }).status ?? 1;
const command = args.find((arg) => !arg.startsWith('-'));
if (command === 'run' && !args.includes('--locked') && !args.includes('--frozen')) {
  args.splice(args.indexOf('run') + 1, 0, '--frozen');
}
let lock = 'uv.lock';
for (let depth = 0; depth < 5 && !fs.existsSync(lock); depth++) lock = '../' + lock;
if (!['lock', 'sync', 'add', 'remove'].includes(command) || !fs.existsSync(lock)) process.exit(uv(...args));

const read = () => fs.readFileSync(lock, 'utf8');
const original = read();
const PACKAGE = '\n[[package]]\n';
const FILES = /^(sdist = .*\n)?wheels = \[\n[^]*?^\]\n|^sdist = .*\n/m;
const FILE = /url = "([^"]*\/)([\da-f]{2}\/[\da-f]{2}\/[\da-f]{60}\/)/;
const versions = (text) => String(text.match(/^name = .*\nversion = .*/gm));
const known = new Map(original.split(PACKAGE).map((entry) => [versions(entry), entry]));
const isOurs = (address) => address.replace(/\/$/, '') === process.env.UV_DEFAULT_INDEX.replace(/\/$/, '');

function restore(entry) {
  const source = /^source = \{ registry = "(.*)"/m.exec(entry)?.[1];
  const renamed = entry.replace(/(?<=registry = ")[^"]*/g, (address) => (isOurs(address) ? registry : address));
  if (!source || !isOurs(source)) return renamed;
  const files = FILES.exec(known.get(versions(entry)) ?? '')?.[0];
  if (files) return renamed.replace(FILES, () => files);
  // Most mirrors keep the path under which the original stores a file.
  const [from, to] = [entry, original].map((text) => FILE.exec(text)?.[1]);
  if (from && to) return renamed.replaceAll(from, to);
  throw new Error("uv.lock cannot name a new package's files without this machine's index, so it is unchanged.");
}

let result = original;
try {
  process.exitCode = command === 'sync' ? uv('lock', '-q') : 0;
  if (!process.exitCode && args.includes('--locked') && versions(read()) !== versions(original)) {
    throw new Error('uv.lock needs to be updated. Run: uv lock');
  }
  process.exitCode ||= uv(...args);
  const isUnchanged = command === 'sync' && versions(read()) === versions(original);
  if (!isUnchanged) result = read().split(PACKAGE).map(restore).join(PACKAGE);
} catch (error) {
  console.error('error: ' + error.message);
  process.exitCode = 1;
}
fs.writeFileSync(lock, result);`;

/** Shell lines for `provision`. They do nothing if the machine uses the lock's own index. */
export function bridgeMirror(lock: string, pyproject: string): string | undefined {
  const registries = [...new Set(lock.match(/(?<=^source = \{ registry = ")https?:[\w.:/@%+~-]+(?=")/gm))];
  const registry = registries.find((address) => !pyproject.includes(address)) ?? registries[0];
  if (!registry) return undefined;
  return `if [ -n "$UV_DEFAULT_INDEX" ] && [ "\${UV_DEFAULT_INDEX%/}" != ${shellQuote(registry.replace(/\/$/, ''))} ] &&
  [ ! -f "$CREWLINE_TOOLS/uv-mirror.cjs" ]; then
mkdir -p "$CREWLINE_TOOLS/bin"
program=$(command -v uv)
[ "$program" != "$CREWLINE_TOOLS/bin/uv" ] || { program=$(readlink "$program"); rm "$CREWLINE_TOOLS/bin/uv"; }
${writeFileLines('"$CREWLINE_TOOLS/uv-mirror.cjs"', PROGRAM)}
printf '#!/bin/sh\\nexec node "%s" "%s" "%s" "$@"\\n' "$CREWLINE_TOOLS/uv-mirror.cjs" "$program" ${shellQuote(registry)} >"$CREWLINE_TOOLS/bin/uv"
chmod 755 "$CREWLINE_TOOLS/bin/uv"
fi`;
}
