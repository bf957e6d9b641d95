// Holds the direction of imports: services, then libraries with I/O, then pure ones, then contracts.
import { readFileSync, readdirSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';

const PURE = ['contracts', 'agent', 'pipeline'];
const PURE_MAY_IMPORT = ['zod'];
/** Libraries with I/O that stand alone, and all of ours that they may import: they know no Redis and no step. */
const STANDALONE = { forges: ['contracts', 'programs'] };
const IMPORT = /^(?:(?:import|export)\b[^;'"]*?\bfrom|import)\s*'([^']+)'|\bimport\('([^']+)'\)/gm;

const services = readdirSync('services');
const rank = (name) => (PURE.includes(name) ? PURE.indexOf(name) : PURE.length);

function problemWith(specifier, file, folder, name, dependencies) {
  const isTest = file.endsWith('.test.ts');
  if (specifier.startsWith('.')) {
    const leaves = relative(folder, join(dirname(file), specifier)).startsWith('..');
    return leaves ? 'reaches into another package; import it by name' : null;
  }
  const target = specifier.match(/^@crewline\/([^/]+)/)?.[1];
  if (services.includes(target)) return 'is a service, and nothing imports a service';
  if (isTest) return null;
  if (target === 'testing') return 'is for tests only';
  if (target && rank(target) > rank(name)) return 'is in a higher layer';
  if (target && STANDALONE[name]?.includes(target) === false) {
    return `is not ${STANDALONE[name].join(' or ')}, the only packages of ours that this one may import`;
  }
  if (!target && PURE.includes(name) && !PURE_MAY_IMPORT.includes(specifier)) {
    return 'may do I/O, and this package is pure';
  }
  const packageName = specifier.match(/^(@[^/]+\/)?[^/]+/)[0];
  const isDeclared = specifier.startsWith('node:') || packageName in dependencies;
  return isDeclared ? null : 'is missing from the dependencies in package.json';
}

const problems = [];
for (const parent of ['libs', 'services']) {
  for (const name of readdirSync(parent)) {
    const folder = join(parent, name);
    const { dependencies = {} } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
    const files = readdirSync(join(folder, 'src'), { recursive: true }).filter((file) =>
      /\.tsx?$/.test(file),
    );
    for (const file of files.map((path) => join(folder, 'src', path))) {
      for (const [, fixed, dynamic] of readFileSync(file, 'utf8').matchAll(IMPORT)) {
        const problem = problemWith(fixed ?? dynamic, file, folder, name, dependencies);
        if (problem) problems.push(`${file}: '${fixed ?? dynamic}' ${problem}`);
      }
    }
  }
}
console.log(problems.join('\n') || 'Imports run one way.');
process.exitCode = problems.length > 0 ? 1 : 0;
