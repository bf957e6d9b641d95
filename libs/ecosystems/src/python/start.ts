// The command that runs a Python project.
import { shellQuote } from '@crewline/contracts';
import type { Commands, Part } from '../ecosystem.ts';
import { isDjango, type Pyproject } from './manifests.ts';

const NOT_A_PROGRAM = /^(test_|tests?\.|(conftest|setup|noxfile|__init__)\.)|_test\.py$/;
const USUAL = ['main.py', 'app.py', 'cli.py', 'server.py', 'run.py', '__main__.py'];
const HAS_MAIN = /^if __name__\s*==/m;
const ACTS_AT_ONCE = /^(main\(|print\(|sys\.exit\(|\w.*(sys\.argv\[|\.parse_args\(|\binput\())/m;

interface Installed {
  hasVenv: boolean;
  isPackage: boolean;
}

export async function startCommands(
  part: Part,
  sources: string[],
  { project }: Pyproject,
  { hasVenv, isPackage }: Installed,
): Promise<Pick<Commands, 'start' | 'aliases'>> {
  const python = hasVenv ? '.venv/bin/python' : 'python3';
  if (await isDjango(part)) return { start: `${python} manage.py migrate && ${python} manage.py runserver` };

  const programs = isPackage && hasVenv ? Object.keys(project?.scripts ?? {}) : [];
  const program = programs.find((name) => name === project?.name) ?? programs[0];
  const inPackage = isPackage ? /^(?:src\/)?(\w+)\/__main__\.py$/ : /^(\w+)\/__main__\.py$/;
  const module = sources.map((path) => inPackage.exec(path)?.[1]).find((name) => name && name !== 'tests');
  if (program)
    return { start: shellQuote(`.venv/bin/${program}`), aliases: module ? [`python -m ${module}`] : [] };

  const script = await mainScript(part, sources, isPackage);
  if (script) return { start: `${python} ${launch(script, await part.read(script))}` };
  if (module) return { start: `${python} -m ${module}`, aliases: [module] };
  for (const path of ['app/main.py', 'src/main.py', 'src/app.py', 'src/cli.py'].filter(part.has)) {
    const source = await part.read(path);
    if (HAS_MAIN.test(source) || frameworkLaunch(path, source))
      return { start: `${python} ${launch(path, source)}` };
  }
  return {};
}

async function mainScript(
  { has, read }: Part,
  sources: string[],
  isPackage: boolean,
): Promise<string | undefined> {
  const scripts = sources.filter((path) => !path.includes('/') && !NOT_A_PROGRAM.test(path));
  // A package's only module is a library, unless it does something when it is loaded.
  const [only = '', another] = scripts;
  if (only && !another && (!isPackage || ACTS_AT_ONCE.test(await read(only)))) return only;
  const usual = USUAL.filter(has);
  const runnable = [];
  for (const path of usual.length > 0 ? usual : scripts.slice(0, 20)) {
    const source = await read(path);
    if (HAS_MAIN.test(source) || frameworkLaunch(path, source)) runnable.push(path);
  }
  if (usual.length > 0) return runnable[0] ?? usual[0];
  return runnable.length === 1 ? runnable[0] : undefined;
}

const launch = (path: string, source: string) => frameworkLaunch(path, source) ?? shellQuote(path);

/** A web app that does not start itself would exit at once, having done nothing. */
function frameworkLaunch(path: string, source: string): string | undefined {
  if (/^import streamlit\b/m.test(source)) return `-m streamlit run ${shellQuote(path)}`;
  const [, name, framework] = /^(\w+)(?:: *\w+)? *= *(?:\w+\.)?(FastAPI|Flask)\(/m.exec(source) ?? [];
  if (!name || HAS_MAIN.test(source) || /^\w+\.run\(/m.test(source)) return undefined;
  const app = shellQuote(`${path.replace(/\.py$/, '').replaceAll('/', '.')}:${name}`);
  return framework === 'Flask' ? `-m flask --app ${app} run` : `-m uvicorn ${app}`;
}
