// The script that runs a Node project whose manifest names none.
import type { Part } from '../ecosystem.ts';

const SCRIPT = /^[^/]+\.[cm]?js$/;
const NOT_A_PROGRAM = /^\.|(^|[._-])(tests?|spec|check|config|conf|bench\w*|gulpfile|gruntfile)[._-]/i;
const USUAL = /^((src|bin)\/)?(server|cli|main|index|app)\.[cm]?js$/;

const listens = (source: string) =>
  /\b(createServer|express|[Ff]astify|Koa)\(/.test(source) && /\.listen\(/.test(source);
const isProgram = (source: string) => /^#!|\bprocess\.(argv|stdin)\b|\bparseArgs\(/.test(source);

/** A module that only exports is no program, and a page's scripts are not for Node. */
export async function entryPoint({ paths, read }: Part): Promise<{ path: string; isServer: boolean } | null> {
  const scripts = paths.filter((path) => SCRIPT.test(path) && !NOT_A_PROGRAM.test(path));
  const candidates = new Set([...paths.filter((path) => USUAL.test(path)), ...scripts.slice(0, 10)]);
  const sources = await Promise.all([...candidates].map(async (path) => ({ path, text: await read(path) })));
  const server = sources.find(({ text }) => listens(text));
  if (server) return { path: server.path, isServer: true };
  if (paths.includes('index.html')) return null;
  const programs = sources.filter(({ text }) => isProgram(text)).map(({ path }) => path);
  const path = programs.find((other) => USUAL.test(other)) ?? (programs.length === 1 && programs[0]);
  return path ? { path, isServer: false } : null;
}
